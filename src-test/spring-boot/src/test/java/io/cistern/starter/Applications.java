package io.cistern.starter;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import org.assertj.core.api.AbstractStringAssert;
import org.springframework.boot.test.context.assertj.AssertableApplicationContext;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.ContextConsumer;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** What the starter's tests do with an application. */
final class Applications {
  private Applications() {}

  static ApplicationContextRunner withVariables(
      ApplicationContextRunner application, Map<String, Object> variables) {
    String name = "test-" + StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
    return application.withInitializer(
        context ->
            context
                .getEnvironment()
                .getPropertySources()
                .addFirst(new SystemEnvironmentPropertySource(name, variables)));
  }

  /** Asserts that the application does not start, and returns the reason to assert on. */
  static AbstractStringAssert<?> assertRefusal(ApplicationContextRunner application) {
    StringBuilder reason = new StringBuilder();
    application.run(
        context -> {
          assertThat(context).hasFailed();
          reason.append(
              NestedExceptionUtils.getMostSpecificCause(context.getStartupFailure()).getMessage());
        });
    return assertThat(reason.toString());
  }

  /** Runs an application that must start, and returns what Cistern has logged to assert on. */
  static AbstractStringAssert<?> assertWarning(
      ApplicationContextRunner application, ContextConsumer<AssertableApplicationContext> check) {
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    StreamHandler handler = new StreamHandler(log, new SimpleFormatter());
    Logger logger = Logger.getLogger("io.cistern");
    logger.addHandler(handler);
    try {
      application.run(check);
    } finally {
      logger.removeHandler(handler);
      handler.close();
    }
    return assertThat(log.toString(StandardCharsets.UTF_8));
  }
}
