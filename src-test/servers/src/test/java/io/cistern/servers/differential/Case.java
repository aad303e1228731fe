package io.cistern.servers.differential;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/**
 * Marks a public method of {@link Cases} as a case, and gives its right outcome. The patterns are
 * searched for in a run's name, such as "wildfly/postgres_xa".
 */
@Retention(RetentionPolicy.RUNTIME)
public @interface Case {
  /** What the method returns, as text. */
  String returns() default "null";

  /** The names that the table {@code items} holds afterwards, in order. */
  String stores() default "";

  /** The runs that the case applies to. */
  String on() default "";

  /** Whether the case may leave something in a session that a server's own pool does not clean. */
  boolean changesTheSession() default false;

  /** The runs in which the server's own data source has another outcome. */
  String ownDiffers() default "^$";
}
