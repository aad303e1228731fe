package io.cistern.manual;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.tngtech.archunit.core.domain.JavaAnnotation;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaEnumConstant;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaMethod;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.lang.ArchCondition;
import com.tngtech.archunit.lang.ConditionEvents;
import com.tngtech.archunit.lang.SimpleConditionEvent;
import io.cistern.adapter.JdbcManagedConnectionFactory;
import io.cistern.adapter.RedisManagedConnectionFactory;
import io.cistern.jdbc.CisternDataSource;
import io.cistern.redis.CisternRedis;
import java.beans.Introspector;
import java.beans.PropertyDescriptor;
import java.sql.SQLException;
import java.util.Collection;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the public types show to an application. */
class ApiTest {
  @Test
  void noSignatureNamesAnInternalType() {
    classes()
        .that()
        .resideOutsideOfPackage("..internal..")
        .should(
            new ArchCondition<JavaClass>("show no internal type") {
              @Override
              public void check(JavaClass type, ConditionEvents events) {
                if (isVisible(type)) {
                  typesIn(signaturesOf(type))
                      .filter(resideInAPackage("io.cistern..internal.."))
                      .map(shown -> type.getName() + " shows " + shown.getName())
                      .distinct()
                      .forEach(text -> events.add(SimpleConditionEvent.violated(type, text)));
                }
              }
            })
        .check(Product.CLASSES);
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        CisternDataSource.class,
        CisternRedis.class,
        JdbcManagedConnectionFactory.class,
        RedisManagedConnectionFactory.class
      })
  void settingsAreBeanPropertiesThatReflectionCanCall(Class<?> type) throws Exception {
    Object bean = type.getConstructor().newInstance();
    PropertyDescriptor poolName =
        Stream.of(Introspector.getBeanInfo(type).getPropertyDescriptors())
            .filter(property -> property.getName().equals("poolName"))
            .findAny()
            .orElseThrow();

    poolName.getWriteMethod().invoke(bean, "orders");
    type.getMethod("setUrl", String.class).invoke(bean, "any:url");

    assertThat(poolName.getReadMethod().invoke(bean)).isEqualTo("orders");
    assertThat(type.getMethod("getUrl").invoke(bean)).isEqualTo("any:url");
  }

  @Test
  void dataSourceUnwrapsToItself() throws SQLException {
    try (CisternDataSource pool = new CisternDataSource()) {
      assertThat(pool.isWrapperFor(CisternDataSource.class)).isTrue();
      assertThat(pool.unwrap(DataSource.class)).isSameAs(pool);
      assertThatThrownBy(() -> pool.unwrap(String.class)).isInstanceOf(SQLException.class);
    }
  }

  /** A type shows what it inherits too, even from a package-private superclass. */
  private static Stream<?> signaturesOf(JavaClass type) {
    return Stream.of(
        type.getTypeParameters(),
        type.getAnnotations(),
        Stream.concat(type.getClassHierarchy().stream(), type.getAllRawInterfaces().stream())
            .map(each -> Stream.of(each.getSuperclass().stream(), each.getInterfaces())),
        type.getAllMembers().stream().filter(ApiTest::isVisible).map(ApiTest::signatureOf));
  }

  private static Stream<?> signatureOf(JavaMember member) {
    return Stream.of(
        member.getAllInvolvedRawTypes(),
        member.getAnnotations(),
        member instanceof JavaCodeUnit code
            ? Stream.of(code.getExceptionTypes(), code.getParameterAnnotations())
            : Stream.empty(),
        member instanceof JavaMethod method ? method.getDefaultValue().stream() : Stream.empty());
  }

  /** Finds the classes in types, annotations and annotation values, however they are nested. */
  private static Stream<JavaClass> typesIn(Object part) {
    if (part instanceof Stream<?> parts) {
      return parts.flatMap(ApiTest::typesIn);
    } else if (part instanceof Collection<?> parts) {
      return typesIn(parts.stream());
    } else if (part instanceof Object[] parts) {
      return typesIn(Stream.of(parts));
    } else if (part instanceof JavaAnnotation<?> annotation) {
      return typesIn(Stream.of(annotation.getRawType(), annotation.getProperties().values()));
    } else if (part instanceof JavaEnumConstant constant) {
      return Stream.of(constant.getDeclaringClass());
    }
    return part instanceof JavaType type ? type.getAllInvolvedRawTypes().stream() : Stream.empty();
  }

  private static boolean isVisible(HasModifiers element) {
    return element.getModifiers().contains(JavaModifier.PUBLIC)
        || element.getModifiers().contains(JavaModifier.PROTECTED);
  }
}
