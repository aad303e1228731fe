package io.cistern.mbeans;

/**
 * One key of a pool, registered under {@link ObjectNames#subPool}. Its methods are thread-safe, and
 * work as {@link CommonMXBean} describes.
 */
@Description("The connections of one key of a Cistern pool")
public interface SubPoolMXBean extends CommonMXBean {
  @Description("The tenant, user or connection type that these connections serve")
  String getKey();
}
