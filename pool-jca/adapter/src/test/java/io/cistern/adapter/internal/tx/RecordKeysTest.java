package io.cistern.adapter.internal.tx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cistern.Credentials;
import io.cistern.Endpoint;
import java.lang.ref.WeakReference;
import java.lang.reflect.Constructor;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On JDK 17, the equals and hashCode that a record generates keep its class loader alive. */
class RecordKeysTest {
  @ParameterizedTest
  @ValueSource(classes = {Credentials.class, Endpoint.class, BranchId.class})
  void aRecordThatServesAsAKeyLetsItsClassLoaderGo(Class<?> type) throws Exception {
    WeakReference<ClassLoader> loader = compareInOwnLoader(type);
    await()
        .until(
            () -> {
              System.gc();
              return loader.get() == null;
            });
  }

  private static WeakReference<ClassLoader> compareInOwnLoader(Class<?> type) throws Exception {
    URL[] code = {type.getProtectionDomain().getCodeSource().getLocation()};
    try (URLClassLoader loader = new URLClassLoader(code, ClassLoader.getPlatformClassLoader())) {
      Constructor<?> maker = loader.loadClass(type.getName()).getDeclaredConstructors()[0];
      maker.setAccessible(true);
      Object[] parts =
          Arrays.stream(maker.getParameterTypes()).map(p -> p == int.class ? 1 : "a").toArray();
      Object one = maker.newInstance(parts);
      Object other = maker.newInstance(parts);
      assertThat(one.equals(other) && one.hashCode() == other.hashCode()).isTrue();
      return new WeakReference<>(loader);
    }
  }
}
