package io.cistern.internal.settings;

import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The values behind a generated bean's properties. This class collects what the setters are given
 * until the pool starts, and from then on passes changes to the running pool. Thread-safe.
 */
public final class SettingsBean<S extends PoolSettings> {
  private final Class<S> type;
  private final Supplier<@Nullable Live> running;
  private final Map<String, String> given = Collections.synchronizedMap(new TreeMap<>());

  /** Takes a supplier of the running pool, which returns null until the pool has started. */
  public SettingsBean(Class<S> type, Supplier<@Nullable Live> running) {
    this.type = type;
    this.running = running;
    // On the module path, the core must read a settings interface to call its default methods.
    SettingsBean.class.getModule().addReads(type.getModule());
  }

  /** The settings of a pool that runs. */
  public interface Live {
    Configuration<?> configuration();

    void change(String name, String value);
  }

  /** Takes settings as people write them: any pool's names, stray spaces and placeholders. */
  public void load(Properties properties) {
    given.putAll(Configuration.translate(type, properties));
  }

  private Map<String, String> givenSettings() {
    synchronized (given) {
      return Map.copyOf(given);
    }
  }

  public Configuration<S> readConfiguration() {
    return Configuration.read(type, givenSettings());
  }

  public void put(String name, @Nullable Object value) {
    Live live = running.get();
    if (live != null) {
      live.change(name, Objects.toString(value, ""));
    } else if (value == null) {
      given.remove(name);
    } else {
      given.put(name, value.toString());
    }
  }

  /** Returns the text that was set, or null. */
  public @Nullable String text(String name) {
    return given.get(name);
  }

  /** Returns the value in force: the running pool's, else what was set, else the default. */
  public @Nullable Object value(String name) {
    Live live = running.get();
    return live != null
        ? live.configuration().value(name)
        : new SettingNames(type).definition(name).parse(given.get(name));
  }
}
