package io.cistern.codegen;

import com.palantir.javapoet.ClassName;
import com.palantir.javapoet.JavaFile;
import com.palantir.javapoet.TypeSpec;
import java.io.IOException;
import java.lang.annotation.Annotation;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import javax.annotation.processing.AbstractProcessor;
import javax.annotation.processing.RoundEnvironment;
import javax.lang.model.SourceVersion;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.util.ElementFilter;
import javax.tools.Diagnostic;

/** A processor that writes one class beside each class that has its annotation. */
abstract class Generator extends AbstractProcessor {
  private final Class<? extends Annotation> trigger;

  Generator(Class<? extends Annotation> trigger) {
    this.trigger = trigger;
  }

  /**
   * Describes the class to write.
   *
   * @throws IllegalArgumentException to fail the build with a message
   */
  abstract TypeSpec.Builder generate(TypeElement annotated);

  @Override
  public final Set<String> getSupportedAnnotationTypes() {
    return Set.of(trigger.getName());
  }

  @Override
  public final SourceVersion getSupportedSourceVersion() {
    return SourceVersion.latestSupported();
  }

  @Override
  public final boolean process(Set<? extends TypeElement> annotations, RoundEnvironment round) {
    for (TypeElement type : ElementFilter.typesIn(round.getElementsAnnotatedWith(trigger))) {
      try {
        TypeSpec generated = generate(type).addOriginatingElement(type).build();
        JavaFile.builder(ClassName.get(type).packageName(), generated)
            .skipJavaLangImports(true)
            .build()
            .writeTo(processingEnv.getFiler());
      } catch (IOException | IllegalArgumentException e) {
        processingEnv.getMessager().printMessage(Diagnostic.Kind.ERROR, e.toString(), type);
      }
    }
    return false;
  }

  /** Lists a type's methods, the inherited ones included, in an order that every build repeats. */
  final List<ExecutableElement> allMethods(TypeElement type) {
    return ElementFilter.methodsIn(processingEnv.getElementUtils().getAllMembers(type)).stream()
        .sorted(Comparator.comparing(Object::toString))
        .toList();
  }
}
