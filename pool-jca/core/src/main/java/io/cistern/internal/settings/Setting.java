package io.cistern.internal.settings;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Defines a setting. The method's name and type are the setting's; the beans, the descriptor and
 * the reference page all derive from it.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Setting {
  /** What the setting means, for the reference page. */
  String doc();

  /** The default, as text. An empty text means that the setting has no default. */
  String fallback() default "";

  /** The smallest number allowed. */
  long min() default Long.MIN_VALUE;

  /** Whether the setting can change while the pool runs. */
  boolean live() default false;

  /** Whether the setting's value must never be shown. */
  boolean secret() default false;

  /** For a setting of type Map, the prefix of the names that give single entries. */
  String prefix() default "";

  /** Other pools' names for the setting. */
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

  /** Names a class that rewrites the given settings before they are read one by one. */
  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.TYPE)
  @interface RewrittenBy {
    Class<? extends UnaryOperator<List<Map.Entry<String, String>>>> value();
  }
}
