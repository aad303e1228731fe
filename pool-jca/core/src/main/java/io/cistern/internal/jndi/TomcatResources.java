package io.cistern.internal.jndi;

import io.cistern.SettingsException;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import javax.naming.Context;
import javax.naming.Name;
import javax.naming.NamingException;
import javax.naming.RefAddr;
import javax.naming.Reference;
import org.jspecify.annotations.Nullable;

/** What the object factories of both kinds of pool do with a {@code <Resource>}. */
public final class TomcatResources {
  /** The attributes that are Tomcat's own, and that it passes on. */
  private static final Set<String> NOT_SETTINGS =
      Set.of("auth", "description", "factory", "mappedName", "scope", "singleton");

  private TomcatResources() {}

  /** Starts one kind of pool. */
  public interface Starter {
    /**
     * Returns the running pool.
     *
     * @param name the last part of the resource's name
     * @param attributes taken literally, since Tomcat has filled in its placeholders
     */
    AutoCloseable start(String name, Map<String, String> attributes);
  }

  /**
   * Returns a resource's pool, or null if the reference does not come from Tomcat's own naming
   * context. A reference from a remote directory could otherwise choose a driver and its URL.
   *
   * @throws NamingException if the pool cannot start
   */
  public static @Nullable Object start(
      @Nullable Object object, @Nullable Name name, @Nullable Context context, Starter starter)
      throws NamingException {
    if (!(object instanceof Reference reference)
        || name == null
        || context == null
        || !context.getClass().getName().equals("org.apache.naming.NamingContext")) {
      return null;
    }
    Map<String, String> attributes = new TreeMap<>();
    for (RefAddr attribute : Collections.list(reference.getAll())) {
      attributes.put(attribute.getType(), Objects.toString(attribute.getContent(), ""));
    }
    String lastName = name.get(name.size() - 1);
    Thread thread = Thread.currentThread();
    ClassLoader callers = thread.getContextClassLoader();
    try {
      if ("false".equals(attributes.get("singleton"))) {
        throw new SettingsException(
            lastName, "singleton=\"false\" would start a pool at each lookup, and close none");
      }
      if (!TomcatApplication.closeAtStop(callers, lastName, attributes)) {
        // A global resource outlives the application that happens to look it up first.
        thread.setContextClassLoader(TomcatResources.class.getClassLoader());
      }
      attributes.keySet().removeAll(NOT_SETTINGS);
      return starter.start(lastName, attributes);
    } catch (IllegalArgumentException | IllegalStateException e) {
      NamingException refusal = new NamingException(e.getMessage());
      refusal.setRootCause(e);
      throw refusal;
    } finally {
      thread.setContextClassLoader(callers);
    }
  }
}
