package io.cistern.codegen;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Has a superclass written for the annotated class, with a getter and a setter for each setting
 * that an interface defines. The superclass keeps the values in a package-private {@code
 * SettingsBean} field named {@code settings}.
 */
@Retention(RetentionPolicy.SOURCE)
@Target(ElementType.TYPE)
public @interface GenerateBean {
  /** The simple name of the class to write. */
  String name();

  /** The interface that defines the settings. */
  Class<?> settings();

  /**
   * Whether every property is a String that is null until it is set, as suits a server. Otherwise
   * properties have their settings' types and defaults, and secrets have no getter.
   */
  boolean text() default false;
}
