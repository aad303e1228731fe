package io.cistern.codegen;

import static java.util.Objects.requireNonNull;

import com.palantir.javapoet.AnnotationSpec;
import com.palantir.javapoet.CodeBlock;
import com.palantir.javapoet.MethodSpec;
import com.palantir.javapoet.TypeName;
import com.palantir.javapoet.TypeSpec;
import java.lang.annotation.Annotation;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.VariableElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.ExecutableType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import javax.lang.model.util.Types;

/** Writes the classes that {@link Forwarding} asks for. */
public final class ForwardingProcessor extends Generator {
  public ForwardingProcessor() {
    super(Forwarding.class);
  }

  @Override
  TypeSpec.Builder generate(TypeElement base) {
    TypeSpec.Builder subclass =
        TypeSpec.classBuilder("Forwarding" + base.getSimpleName())
            // Reflection on a handle's own class works only if the class is public.
            .addModifiers(Modifier.PUBLIC, Modifier.FINAL)
            .addAnnotation(
                AnnotationSpec.builder(SuppressWarnings.class)
                    .addMember("value", "$S", "deprecation")
                    .build())
            .superclass(base.asType());
    for (ExecutableElement constructor : ElementFilter.constructorsIn(base.getEnclosedElements())) {
      MethodSpec.Builder copy = MethodSpec.constructorBuilder();
      constructor
          .getParameters()
          .forEach(p -> copy.addParameter(withNullness(p.asType()), p.getSimpleName().toString()));
      subclass.addMethod(
          copy.addStatement("super($L)", arguments(constructor, Integer.MAX_VALUE)).build());
    }
    Set<String> implemented = new HashSet<>();
    List<ExecutableElement> methods = allMethods(base);
    methods.stream()
        .filter(method -> !isOfInterface(method))
        .forEach(method -> implemented.add(signature(method)));
    for (ExecutableElement method : methods) {
      if (!method.getModifiers().contains(Modifier.STATIC) && implemented.add(signature(method))) {
        subclass.addMethod(forward(base, method));
      }
    }
    return subclass;
  }

  private MethodSpec forward(TypeElement base, ExecutableElement method) {
    ExecutableElement to =
        hook(
                base,
                Forwarding.To.class,
                candidate ->
                    serves(candidate, method)
                        && types()
                            .isSameType(
                                types().erasure(candidate.getReturnType()), declarer(method)))
            .or(() -> hook(base, Forwarding.To.class, candidate -> serves(candidate, method)))
            .orElseThrow(() -> new IllegalArgumentException("No @To hook serves " + method));
    Forwarding.To options = requireNonNull(to.getAnnotation(Forwarding.To.class));
    CodeBlock call =
        CodeBlock.of(
            "$N($L).$N($L)",
            to.getSimpleName(),
            arguments(method, to.getParameters().size()),
            method.getSimpleName(),
            arguments(method, Integer.MAX_VALUE));
    if (!options.after().isEmpty()) {
      call = CodeBlock.of("$L($L)", options.after(), call);
    }
    Optional<ExecutableElement> result =
        hook(base, Forwarding.Result.class, candidate -> wraps(candidate, base, method));
    if (result.isPresent()) {
      String more = arguments(method, result.get().getParameters().size() - 1);
      call =
          CodeBlock.of(
              "$N($L$L)", result.get().getSimpleName(), call, more.isEmpty() ? "" : ", " + more);
    }
    CodeBlock statement =
        method.getReturnType().getKind() == TypeKind.VOID ? call : CodeBlock.of("return $L", call);
    if (!options.remember().isEmpty()) {
      statement = remembering(method, call, options.remember());
    }
    return MethodSpec.overriding(method, (DeclaredType) base.asType(), types())
        .addCode(guarded(base, method, options, statement))
        .build();
  }

  private CodeBlock remembering(ExecutableElement method, CodeBlock call, String hook) {
    boolean isVoid = method.getReturnType().getKind() == TypeKind.VOID;
    CodeBlock.Builder code = CodeBlock.builder().add(isVoid ? "$L;\n" : "var made = $L;\n", call);
    List<String> kept = new ArrayList<>();
    for (VariableElement parameter : method.getParameters()) {
      String name = parameter.getSimpleName().toString();
      TypeMirror type = parameter.asType();
      boolean mutable =
          !type.getKind().isPrimitive() && !type.toString().equals("java.lang.String");
      if (mutable) {
        code.add("var $LCopy = copyOf($L);\n", name, name);
      }
      kept.add(mutable ? name + "Copy" : name);
    }
    CodeBlock again =
        CodeBlock.of(
            "target -> (($T) target).$N($L)",
            declarer(method),
            method.getSimpleName(),
            String.join(", ", kept));
    return isVoid
        ? code.add(
                "$L($S, $L, $L)",
                hook,
                method.getSimpleName(),
                kept.isEmpty() ? "null" : kept.get(0),
                again)
            .build()
        : code.add("return $L(made, $L)", hook, again).build();
  }

  /** Surrounds the forwarding statement with the hooks for failures, crashes and the exit. */
  private CodeBlock guarded(
      TypeElement base, ExecutableElement method, Forwarding.To options, CodeBlock statement) {
    CodeBlock.Builder inner = CodeBlock.builder();
    Optional<ExecutableElement> failure =
        hook(base, Forwarding.Failure.class, candidate -> catches(candidate, method));
    if (failure.isPresent()) {
      inner
          .beginControlFlow("try")
          .addStatement(statement)
          .nextControlFlow("catch ($T failure)", firstParameter(failure.get()))
          .addStatement("throw $N(failure)", failure.get().getSimpleName())
          .endControlFlow();
    } else {
      inner.addStatement(statement);
    }

    Optional<ExecutableElement> crash = hook(base, Forwarding.Crash.class, candidate -> true);
    boolean enters = !options.enter().isEmpty();
    if (crash.isEmpty() && !enters) {
      return inner.build();
    }
    CodeBlock.Builder outer = CodeBlock.builder();
    if (enters) {
      outer.addStatement("$L()", options.enter());
    }
    outer.beginControlFlow("try").add(inner.build());
    crash.ifPresent(found -> addCatches(outer, found));
    if (enters) {
      outer.nextControlFlow("finally").addStatement("$L()", options.exit());
    }
    return outer.endControlFlow().build();
  }

  private static void addCatches(CodeBlock.Builder code, ExecutableElement crash) {
    String[] stores =
        requireNonNull(crash.getAnnotation(Forwarding.Crash.class)).onVirtualMachineError();
    if (stores.length > 0) {
      code.nextControlFlow("catch (VirtualMachineError crash)");
      Stream.of(stores).forEach(store -> code.addStatement("$L", store));
      code.addStatement("throw crash");
    }
    code.nextControlFlow("catch (RuntimeException | Error crash)")
        .addStatement("$N()", crash.getSimpleName())
        .addStatement("throw crash");
  }

  private boolean serves(ExecutableElement to, ExecutableElement method) {
    return method
            .getSimpleName()
            .toString()
            .matches(requireNonNull(to.getAnnotation(Forwarding.To.class)).value())
        && types().isAssignable(to.getReturnType(), declarer(method))
        && takesLeadingParameters(to, 0, method);
  }

  private static TypeName withNullness(TypeMirror type) {
    return TypeName.get(type)
        .withoutAnnotations()
        .annotated(type.getAnnotationMirrors().stream().map(AnnotationSpec::get).toList());
  }

  private TypeMirror declarer(ExecutableElement method) {
    return types().erasure(requireNonNull(method.getEnclosingElement()).asType());
  }

  private boolean wraps(ExecutableElement result, TypeElement base, ExecutableElement method) {
    ExecutableType inBase =
        (ExecutableType) types().asMemberOf((DeclaredType) base.asType(), method);
    return types().isSameType(firstParameter(result), inBase.getReturnType())
        && takesLeadingParameters(result, 1, method);
  }

  private boolean catches(ExecutableElement failure, ExecutableElement method) {
    return method.getThrownTypes().stream()
        .anyMatch(thrown -> types().isSameType(thrown, firstParameter(failure)));
  }

  private boolean takesLeadingParameters(
      ExecutableElement hook, int skipped, ExecutableElement method) {
    int count = hook.getParameters().size() - skipped;
    return count <= method.getParameters().size()
        && IntStream.range(0, count)
            .allMatch(
                i ->
                    types()
                        .isSameType(
                            hook.getParameters().get(i + skipped).asType(),
                            method.getParameters().get(i).asType()));
  }

  private Optional<ExecutableElement> hook(
      TypeElement base, Class<? extends Annotation> kind, Predicate<ExecutableElement> fits) {
    return Stream.iterate(
            base, Objects::nonNull, type -> (TypeElement) types().asElement(type.getSuperclass()))
        .flatMap(type -> ElementFilter.methodsIn(type.getEnclosedElements()).stream())
        .filter(method -> method.getAnnotation(kind) != null && fits.test(method))
        .findFirst();
  }

  private String signature(ExecutableElement method) {
    return method.getSimpleName().toString()
        + method.getParameters().stream()
            .map(p -> TypeName.get(types().erasure(p.asType())).withoutAnnotations())
            .toList();
  }

  private static boolean isOfInterface(ExecutableElement method) {
    return requireNonNull(method.getEnclosingElement()).getKind().isInterface();
  }

  private static TypeMirror firstParameter(ExecutableElement method) {
    return method.getParameters().get(0).asType();
  }

  private static String arguments(ExecutableElement method, int count) {
    return method.getParameters().stream()
        .limit(count)
        .map(VariableElement::getSimpleName)
        .collect(Collectors.joining(", "));
  }

  private Types types() {
    return processingEnv.getTypeUtils();
  }
}
