package io.cistern.internal.connect;

import io.cistern.SettingsException;
import io.cistern.internal.text.Texts;
import java.lang.reflect.InvocationTargetException;

/** Makes objects of the classes that settings name. */
public record UserClasses(String poolName, ClassLoader loader) {
  /**
   * Calls the class's constructor without arguments.
   *
   * @throws SettingsException if there is no such class, or the class has another type
   */
  public <T> T instantiate(String setting, String className, Class<T> type) {
    // Threads that the class starts inherit the context class loader, and must not keep the
    // caller's.
    Thread thread = Thread.currentThread();
    ClassLoader callers = thread.getContextClassLoader();
    thread.setContextClassLoader(loader);
    try {
      return Jars.withoutCallers(() -> construct(setting, className, type));
    } finally {
      thread.setContextClassLoader(callers);
    }
  }

  private <T> T construct(String setting, String className, Class<T> type) {
    String named = setting + " " + Texts.quote(className);
    try {
      Class<?> found = Class.forName(className, true, loader);
      if (!type.isAssignableFrom(found)) {
        throw new SettingsException(poolName, named + " does not implement " + type.getName());
      }
      return type.cast(found.getConstructor().newInstance());
    } catch (ClassNotFoundException e) {
      throw new SettingsException(poolName, named + " is not on the class path", e);
    } catch (IllegalAccessException e) {
      throw new SettingsException(
          poolName, named + " must be public, and in a package that its module exports", e);
    } catch (InvocationTargetException e) {
      throw new SettingsException(poolName, named + " failed in its constructor", e.getCause());
    } catch (ReflectiveOperationException | LinkageError e) {
      throw new SettingsException(
          poolName, named + " cannot be made with a public constructor without arguments", e);
    }
  }
}
