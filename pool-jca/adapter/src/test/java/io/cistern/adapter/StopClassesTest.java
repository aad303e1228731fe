package io.cistern.adapter;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class StopClassesTest {
  @Test
  void everyListedClassExistsInTheBundledVersions() {
    assertThat(StopClasses.load()).isEmpty();
  }
}
