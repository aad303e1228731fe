package io.cistern.spring.boot.internal;

import io.cistern.SettingsException;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Reports a wrong setting in a few lines, in place of the stack of the beans that needed it. */
final class SettingsFailureAnalyzer extends AbstractFailureAnalyzer<Throwable> {
  @Override
  protected @Nullable FailureAnalysis analyze(Throwable failure, Throwable unused) {
    Throwable cause = findCause(failure, UnusablePropertyException.class);
    if (cause == null) {
      cause = findCause(failure, SettingsException.class);
    }
    return cause == null
        ? null
        : new FailureAnalysis(
            cause.getMessage(),
            "Correct or remove the property. To keep Spring Boot's own pool instead, set"
                + " cistern.jdbc.enabled or cistern.redis.enabled to false.",
            cause);
  }
}
