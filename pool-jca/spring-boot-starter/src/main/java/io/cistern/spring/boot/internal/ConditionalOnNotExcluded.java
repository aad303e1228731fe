package io.cistern.spring.boot.internal;

import static java.util.Objects.requireNonNull;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.condition.ConditionEvaluationReport;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** An application that has excluded Spring Boot's pool wants no other pool in its place. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Conditional(ConditionalOnNotExcluded.Check.class)
public @interface ConditionalOnNotExcluded {
  /** The name of Spring Boot's auto-configuration. */
  String value();

  /** Looks the name up among the exclusions, whether they come from annotations or properties. */
  final class Check extends SpringBootCondition {
    @Override
    public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata type) {
      String name = type.getAnnotations().get(ConditionalOnNotExcluded.class).getString("value");
      boolean excluded =
          ConditionEvaluationReport.get(requireNonNull(context.getBeanFactory()))
              .getExclusions()
              .contains(name);
      return new ConditionOutcome(!excluded, name + (excluded ? " is" : " is not") + " excluded");
    }
  }
}
