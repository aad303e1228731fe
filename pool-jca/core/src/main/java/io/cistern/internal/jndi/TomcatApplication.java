package io.cistern.internal.jndi;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.text.Texts;
import java.lang.System.Logger.Level;
import java.lang.reflect.Field;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Has Tomcat close an application's pool. Tomcat does that unasked only for a resource whose type
 * is {@code javax.sql.DataSource}, and only if its first lookup succeeds. JNDI tells a factory
 * nothing of the application, so this class uses reflection.
 */
final class TomcatApplication {
  private static final String LOADER = "org.apache.catalina.loader.WebappClassLoaderBase";

  private TomcatApplication() {}

  /**
   * Gives the application's resource of this name a {@code closeMethod}, unless it has one.
   *
   * @return false if the resource is a global one
   */
  static boolean closeAtStop(
      @Nullable ClassLoader loader, String lastName, Map<String, String> attributes) {
    try {
      boolean found = false;
      for (Object resource : resourcesOf(loader)) {
        if (("/" + call(resource, "getName")).endsWith("/" + lastName)
            && hasAttributes(resource, attributes)) {
          found = true;
          if (call(resource, "getCloseMethod") == null) {
            resource.getClass().getMethod("setCloseMethod", String.class).invoke(resource, "close");
          }
        }
      }
      return found;
    } catch (ReflectiveOperationException | RuntimeException e) {
      LOG.log(
          Level.WARNING,
          Texts.nameOf(lastName)
              + " cannot ask this Tomcat to close it. Give its Resource closeMethod=\"close\"",
          e);
      return true;
    }
  }

  private static Object[] resourcesOf(@Nullable ClassLoader loader)
      throws ReflectiveOperationException {
    if (loader == null) {
      return new Object[0];
    }
    for (Class<?> type = loader.getClass(); type != null; type = type.getSuperclass()) {
      if (type.getName().equals(LOADER)) {
        Field root = type.getDeclaredField("resources");
        root.setAccessible(true);
        Object context = call(root.get(loader), "getContext");
        return (Object[]) call(call(context, "getNamingResources"), "findResources");
      }
    }
    return resourcesOf(loader.getParent());
  }

  /** A global resource, or one under another path, can have the same last name. */
  private static boolean hasAttributes(Object resource, Map<String, String> attributes)
      throws ReflectiveOperationException {
    for (String name : new String[] {"factory", "url", "configFile"}) {
      Object value =
          resource.getClass().getMethod("getProperty", String.class).invoke(resource, name);
      if (!Objects.equals(value, attributes.get(name))) {
        return false;
      }
    }
    return true;
  }

  private static Object call(Object target, String method) throws ReflectiveOperationException {
    return target.getClass().getMethod(method).invoke(target);
  }
}
