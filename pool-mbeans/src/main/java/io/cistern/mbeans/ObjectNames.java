package io.cistern.mbeans;

import java.util.regex.Pattern;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;

/**
 * Builds and reads Cistern's object names. Values are quoted only where JMX requires it, so no text
 * makes a method fail. Thread-safe.
 */
public final class ObjectNames {
  public static final String DOMAIN = "io.cistern";

  /** Matches the MBean of every pool. */
  public static final ObjectName ALL_POOLS = parse("type=Pool,*");

  private static final Pattern NEEDS_QUOTES = Pattern.compile("[,=:\"*?\n]|^$");

  private ObjectNames() {}

  /**
   * A pool's name. The second and later pools that have one name in a JVM are told apart by an
   * {@code instance} property.
   */
  public static ObjectName pool(String poolName, int instance) {
    return parse("type=Pool,name=" + quote(poolName) + suffix(instance));
  }

  /** The name of one key of the pool that {@link #pool} names. */
  public static ObjectName subPool(String poolName, int instance, String key) {
    return parse("type=SubPool,name=" + quote(poolName) + ",key=" + quote(key) + suffix(instance));
  }

  private static String suffix(int instance) {
    return instance > 1 ? ",instance=" + instance : "";
  }

  private static String quote(String value) {
    return NEEDS_QUOTES.matcher(value).find() ? ObjectName.quote(value) : value;
  }

  private static ObjectName parse(String properties) {
    try {
      return new ObjectName(DOMAIN + ":" + properties);
    } catch (MalformedObjectNameException e) {
      throw new IllegalArgumentException(e);
    }
  }
}
