package io.cistern.internal.management;

import static java.util.Objects.requireNonNull;

import io.cistern.mbeans.Description;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.management.ListenerNotFoundException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanConstructorInfo;
import javax.management.MBeanInfo;
import javax.management.MBeanNotificationInfo;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanParameterInfo;
import javax.management.NotificationEmitter;
import javax.management.NotificationFilter;
import javax.management.NotificationListener;
import javax.management.StandardMBean;

/** An MXBean that shows its interface's {@link Description} texts and parameter names. */
class DescribedMBean extends StandardMBean {
  /**
   * The MBeans of an interface share a description, since thousands of copies would cost megabytes.
   */
  private static final Map<Class<?>, MBeanInfo> SHARED = new ConcurrentHashMap<>();

  /** jconsole shows operations in the order given, which reflection would leave to chance. */
  private static final Comparator<MBeanOperationInfo> READS_FIRST =
      Comparator.comparingInt(MBeanOperationInfo::getImpact)
          .thenComparing(MBeanOperationInfo::getName)
          .thenComparingInt(operation -> operation.getSignature().length);

  <T> DescribedMBean(T implementation, Class<T> contract) {
    super(implementation, contract, true);
  }

  static <T> DescribedMBean emitting(
      T implementation, Class<T> contract, NotificationEmitter emitter) {
    return new Emitting(implementation, contract, emitter);
  }

  @Override
  public MBeanInfo getMBeanInfo() {
    return SHARED.computeIfAbsent(
        getMBeanInterface(),
        contract -> {
          MBeanInfo info = super.getMBeanInfo();
          return new MBeanInfo(
              contract.getName(),
              textOf(contract),
              info.getAttributes(),
              new MBeanConstructorInfo[0],
              Arrays.stream(info.getOperations())
                  .sorted(READS_FIRST)
                  .toArray(MBeanOperationInfo[]::new),
              this instanceof NotificationEmitter emitter ? emitter.getNotificationInfo() : null,
              info.getDescriptor());
        });
  }

  @Override
  protected String getDescription(MBeanAttributeInfo attribute) {
    return textOf(method("get" + attribute.getName(), 0));
  }

  @Override
  protected String getDescription(MBeanOperationInfo operation) {
    return textOf(method(operation.getName(), operation.getSignature().length));
  }

  @Override
  protected String getDescription(
      MBeanOperationInfo operation, MBeanParameterInfo parameter, int index) {
    return textOf(parameter(operation, index));
  }

  @Override
  protected String getParameterName(
      MBeanOperationInfo operation, MBeanParameterInfo parameter, int index) {
    return parameter(operation, index).getName();
  }

  @Override
  protected int getImpact(MBeanOperationInfo operation) {
    return operation.getName().matches("list.*|explain")
        ? MBeanOperationInfo.INFO
        : MBeanOperationInfo.ACTION_INFO;
  }

  private Parameter parameter(MBeanOperationInfo operation, int index) {
    return method(operation.getName(), operation.getSignature().length).getParameters()[index];
  }

  private Method method(String name, int parameters) {
    return Arrays.stream(getMBeanInterface().getMethods())
        .filter(method -> method.getName().equals(name) && method.getParameterCount() == parameters)
        .findAny()
        .orElseThrow();
  }

  private static String textOf(AnnotatedElement element) {
    return requireNonNull(element.getAnnotation(Description.class), element::toString).value();
  }

  private static final class Emitting extends DescribedMBean implements NotificationEmitter {
    private final NotificationEmitter emitter;

    <T> Emitting(T implementation, Class<T> contract, NotificationEmitter emitter) {
      super(implementation, contract);
      this.emitter = emitter;
    }

    @Override
    public void addNotificationListener(
        NotificationListener listener, NotificationFilter filter, Object handback) {
      emitter.addNotificationListener(listener, filter, handback);
    }

    @Override
    public void removeNotificationListener(NotificationListener listener)
        throws ListenerNotFoundException {
      emitter.removeNotificationListener(listener);
    }

    @Override
    public void removeNotificationListener(
        NotificationListener listener, NotificationFilter filter, Object handback)
        throws ListenerNotFoundException {
      emitter.removeNotificationListener(listener, filter, handback);
    }

    @Override
    public MBeanNotificationInfo[] getNotificationInfo() {
      return emitter.getNotificationInfo();
    }
  }
}
