package io.cistern.spring.boot.internal;

/**
 * A property cannot be honoured. Spring Boot's own exception for this would print the value, which
 * under a misspelt key may be a password.
 */
final class UnusablePropertyException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  UnusablePropertyException(String property, String reason) {
    super("Cistern cannot use " + property + ": " + reason);
  }
}
