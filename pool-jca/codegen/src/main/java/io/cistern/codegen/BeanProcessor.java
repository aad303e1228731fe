package io.cistern.codegen;

import static java.util.Objects.requireNonNull;

import com.palantir.javapoet.ClassName;
import com.palantir.javapoet.CodeBlock;
import com.palantir.javapoet.MethodSpec;
import com.palantir.javapoet.ParameterizedTypeName;
import com.palantir.javapoet.TypeName;
import com.palantir.javapoet.TypeSpec;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import javax.lang.model.element.AnnotationMirror;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.MirroredTypeException;

/** Writes the classes that {@link GenerateBean} asks for. */
public final class BeanProcessor extends Generator {
  // By name, because the core module is built after this one.
  private static final String SETTINGS_PACKAGE = "io.cistern.internal.settings";
  private static final TypeName STRING = ClassName.get(String.class);

  public BeanProcessor() {
    super(GenerateBean.class);
  }

  @Override
  TypeSpec.Builder generate(TypeElement annotated) {
    GenerateBean request = requireNonNull(annotated.getAnnotation(GenerateBean.class));
    TypeElement settings = settingsOf(request);
    TypeSpec.Builder bean =
        TypeSpec.classBuilder(request.name())
            .addJavadoc("A property for each setting of the pool.\n")
            .addModifiers(Modifier.PUBLIC, Modifier.ABSTRACT)
            .superclass(
                ParameterizedTypeName.get(
                    ClassName.get(SETTINGS_PACKAGE, "SettingsBean"), ClassName.get(settings)))
            .addMethod(
                MethodSpec.constructorBuilder()
                    .addModifiers(Modifier.PROTECTED)
                    .addStatement("super($T.class)", settings)
                    .build());
    Set<String> names = new HashSet<>();
    for (ExecutableElement method : allMethods(settings)) {
      Map<String, Object> setting = settingOf(method);
      if (!setting.isEmpty() && names.add(method.getSimpleName().toString())) {
        addProperty(bean, method, setting, request.text());
      }
    }
    return bean;
  }

  private static void addProperty(
      TypeSpec.Builder bean, ExecutableElement method, Map<String, Object> setting, boolean text) {
    String name = method.getSimpleName().toString();
    String property = Character.toUpperCase(name.charAt(0)) + name.substring(1);
    TypeName declared = TypeName.get(method.getReturnType()).withoutAnnotations();
    // Enums and maps are written as text, as in a properties file.
    boolean asText =
        text || !(declared.isPrimitive() || declared.isBoxedPrimitive() || declared.equals(STRING));
    TypeName type = asText ? STRING : declared;
    String doc =
        String.valueOf(setting.get("doc")).replaceAll("`([^`]*)`", "<code>$1</code>") + "\n";
    bean.addMethod(
        MethodSpec.methodBuilder("set" + property)
            .addJavadoc("$L", doc)
            .addModifiers(Modifier.PUBLIC)
            .addParameter(type, name)
            .addStatement("put($S, $L)", name, name)
            .build());
    if (text || !Boolean.TRUE.equals(setting.get("secret"))) {
      bean.addMethod(
          MethodSpec.methodBuilder("get" + property)
              .addJavadoc("$L", doc)
              .addModifiers(Modifier.PUBLIC)
              .returns(type)
              .addStatement(
                  text
                      ? CodeBlock.of("return text($S)", name)
                      : asText
                          ? CodeBlock.of("return $T.toString(value($S), null)", Objects.class, name)
                          : CodeBlock.of("return ($T) value($S)", type.box(), name))
              .build());
    }
  }

  private static Map<String, Object> settingOf(ExecutableElement method) {
    Map<String, Object> values = new HashMap<>();
    for (AnnotationMirror annotation : method.getAnnotationMirrors()) {
      if (annotation.getAnnotationType().toString().equals(SETTINGS_PACKAGE + ".Setting")) {
        annotation
            .getElementValues()
            .forEach(
                (element, value) ->
                    values.put(element.getSimpleName().toString(), value.getValue()));
      }
    }
    return values;
  }

  private static TypeElement settingsOf(GenerateBean request) {
    try {
      throw new IllegalArgumentException("Expected a mirror of " + request.settings());
    } catch (MirroredTypeException e) {
      return (TypeElement) ((DeclaredType) requireNonNull(e.getTypeMirror())).asElement();
    }
  }
}
