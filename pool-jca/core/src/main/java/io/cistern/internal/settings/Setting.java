package io.cistern.internal.settings;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Defines a setting. The method's name and type are the setting's; the beans, the descriptor and
 * the reference page all derive from it.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Setting {
  /** What it means, for the reference page. */
  String doc();

  /** The default, as text. Empty means that it is not set. */
  String fallback() default "";

  /** The smallest number allowed. */
  long min() default Long.MIN_VALUE;

  /** Whether it can change while the pool runs. */
  boolean live() default false;

  /** Whether its value must never be shown. */
  boolean secret() default false;

  /** For a map: names that begin with this are entries of it. */
  String prefix() default "";

  /** Other pools' names for it. */
  Alias[] aliases() default {};

  /** Another pool's name for a setting, and how that pool's values read here. */
  @Retention(RetentionPolicy.RUNTIME)
  @interface Alias {
    String value();

    Conversion as() default Conversion.SAME;
  }

  /** Names that only tune another pool's workings. They are accepted, and have no effect. */
  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.TYPE)
  @interface Ignored {
    String[] value();
  }
}
