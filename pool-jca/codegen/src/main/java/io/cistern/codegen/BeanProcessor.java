package io.cistern.codegen;

import static java.util.Objects.requireNonNull;

import com.palantir.javapoet.AnnotationSpec;
import com.palantir.javapoet.ClassName;
import com.palantir.javapoet.CodeBlock;
import com.palantir.javapoet.FieldSpec;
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
  // The package is named as text, because the core module is built after this module.
  private static final String SETTINGS_PACKAGE = "io.cistern.internal.settings";
  private static final ClassName SETTINGS_BEAN = ClassName.get(SETTINGS_PACKAGE, "SettingsBean");
  private static final AnnotationSpec NULLABLE =
      AnnotationSpec.builder(ClassName.get("org.jspecify.annotations", "Nullable")).build();
  private static final TypeName STRING = ClassName.get(String.class);
  private static final String TYPED_DOC =
      """
      The settings of a {@link $T}, as bean properties. Thread-safe.

      <p>Until the pool starts, a setter only records its value, and the start checks all values.
      Once the pool runs, a setter changes the pool, and throws {@link io.cistern.SettingsException}
      if the setting cannot change live or the value cannot be used.

      <p>A getter returns the value in force. Before the start, a getter throws {@link
      IllegalArgumentException} if the recorded value cannot be used. Secrets have no getter.
      """;
  private static final String TEXT_DOC =
      """
      The settings of a {@link $T}, as the text properties that a server sets. Thread-safe, and no
      method throws: the pool checks the values when it starts. A getter returns the text that was
      set, or null.
      """;

  public BeanProcessor() {
    super(GenerateBean.class);
  }

  @Override
  TypeSpec.Builder generate(TypeElement annotated) {
    GenerateBean request = requireNonNull(annotated.getAnnotation(GenerateBean.class));
    TypeElement settings = settingsOf(request);
    // The bean is public API, so each member that names an internal type is package-private.
    TypeSpec.Builder bean =
        TypeSpec.classBuilder(request.name())
            .addJavadoc(request.text() ? TEXT_DOC : TYPED_DOC, ClassName.get(annotated))
            .addModifiers(Modifier.PUBLIC, Modifier.ABSTRACT)
            .addField(
                FieldSpec.builder(
                        ParameterizedTypeName.get(SETTINGS_BEAN, ClassName.get(settings)),
                        "settings",
                        Modifier.FINAL)
                    .initializer("new $T<>($T.class, this::live)", SETTINGS_BEAN, settings)
                    .build())
            .addMethod(MethodSpec.constructorBuilder().build())
            .addMethod(
                MethodSpec.methodBuilder("live")
                    .addJavadoc("Returns the running pool, or null while changes are collected.\n")
                    .returns(SETTINGS_BEAN.nestedClass("Live").annotated(NULLABLE))
                    .addStatement("return null")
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
            .addStatement("this.settings.put($S, $L)", name, name)
            .build());
    if (text || !Boolean.TRUE.equals(setting.get("secret"))) {
      bean.addMethod(
          MethodSpec.methodBuilder("get" + property)
              .addJavadoc("$L", doc)
              .addModifiers(Modifier.PUBLIC)
              .returns(type)
              .addStatement(
                  text
                      ? CodeBlock.of("return settings.text($S)", name)
                      : asText
                          ? CodeBlock.of(
                              "return $T.toString(settings.value($S), null)", Objects.class, name)
                          : CodeBlock.of("return ($T) settings.value($S)", type.box(), name))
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
