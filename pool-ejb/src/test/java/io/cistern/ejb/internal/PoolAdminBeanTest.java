package io.cistern.ejb.internal;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.ejb.Schedule;
import jakarta.ejb.Timeout;
import org.junit.jupiter.api.Test;

class PoolAdminBeanTest {
  /** With an EJB timer, GlassFish hangs at its start if automatic transaction recovery is on. */
  @Test
  void itHasNoEjbTimer() {
    assertThat(PoolAdminBean.class.getDeclaredMethods())
        .noneMatch(method -> method.getAnnotationsByType(Schedule.class).length > 0)
        .noneMatch(method -> method.isAnnotationPresent(Timeout.class));
  }
}
