package io.cistern.internal.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cistern.internal.settings.Configuration;
import io.cistern.internal.settings.PoolSettings;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.jar.JarOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExtensionPathTest {
  /** The code of an application whose first request starts the pool. */
  public static final class Application implements Consumer<Runnable> {
    @Override
    public void accept(Runnable start) {
      start.run();
    }
  }

  /** A resolver that keeps a thread, as the client of a secret store would. */
  public static final class Resolver implements io.cistern.KeyResolver {
    private final Thread refresher = new Thread();

    @Override
    public io.cistern.Endpoint resolve(String key) {
      return new io.cistern.Endpoint(null, refresher.getContextClassLoader().getName(), null);
    }
  }

  @Test
  void aPoolDoesNotKeepTheApplicationThatStartedIt(@TempDir Path folder) throws Exception {
    new JarOutputStream(Files.newOutputStream(folder.resolve("extension.jar"))).close();
    Map<String, String> given =
        Map.of(
            "url",
            "x",
            "extensionPath",
            folder.toString(),
            "keyResolver",
            Resolver.class.getName());
    PoolSettings settings = Configuration.read(PoolSettings.class, given).values();
    AtomicReference<Endpoints> pool = new AtomicReference<>();

    WeakReference<ClassLoader> application =
        runInApplication(() -> pool.set(new Endpoints(settings, getClass().getClassLoader())));

    await()
        .until(
            () -> {
              System.gc();
              return application.get() == null;
            });
    assertThat(pool.get().resolve("a").username()).isEqualTo("cistern-extensions");
    pool.get().close();
  }

  @SuppressWarnings("unchecked")
  private static WeakReference<ClassLoader> runInApplication(Runnable start) throws Exception {
    byte[] code;
    try (InputStream in =
        Application.class.getResourceAsStream("ExtensionPathTest$Application.class")) {
      code = in.readAllBytes();
    }
    var loader =
        new ClassLoader(null) {
          final Class<?> type =
              defineClass(null, code, 0, code.length, new ProtectionDomain(null, null, this, null));
        };
    ((Consumer<Runnable>) loader.type.getConstructor().newInstance()).accept(start);
    return new WeakReference<>(loader);
  }
}
