package io.cistern.adapter;

import static io.cistern.internal.text.Log.LOG;

import java.lang.System.Logger.Level;
import java.lang.reflect.Field;
import java.lang.reflect.Method;

/**
 * GlassFish and Payara inject into each object of an adapter through their own HK2, whose cache
 * then keeps the class, and so the whole RAR, for as long as the server runs.
 */
final class GlassFishCache {
  private GlassFishCache() {}

  static void forget(Class<?>... classes) {
    try {
      Object locator =
          Class.forName("org.glassfish.internal.api.Globals")
              .getMethod("getDefaultHabitat")
              .invoke(null);
      Field field = locator.getClass().getDeclaredField("classReflectionHelper");
      field.setAccessible(true);
      Method clean = field.getType().getMethod("clean", Class.class);
      for (Class<?> type : classes) {
        clean.invoke(field.get(locator), type);
      }
    } catch (ReflectiveOperationException | RuntimeException anotherServer) {
      LOG.log(Level.TRACE, "There is no GlassFish cache to clean", anotherServer);
    }
  }
}
