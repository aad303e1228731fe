package io.cistern.internal.settings;

import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The base of the generated beans. It collects what the setters are given until the pool starts,
 * and from then on passes changes to the running pool.
 */
public abstract class SettingsBean<S extends PoolSettings> {
  private final Class<S> type;
  private final Map<String, String> given = Collections.synchronizedMap(new TreeMap<>());

  protected SettingsBean(Class<S> type) {
    this.type = type;
  }

  /** The settings of a pool that runs. */
  public interface Live {
    Configuration<?> configuration();

    void change(String name, String value);
  }

  /** Returns the running pool, or null if changes are still only collected. */
  protected @Nullable Live live() {
    return null;
  }

  /** Takes settings as people write them: any pool's names, stray spaces and placeholders. */
  protected final void load(Properties properties) {
    given.putAll(Configuration.translate(type, properties));
  }

  private Map<String, String> givenSettings() {
    synchronized (given) {
      return Map.copyOf(given);
    }
  }

  protected final Configuration<S> readConfiguration() {
    return Configuration.read(type, givenSettings());
  }

  protected final void put(String name, @Nullable Object value) {
    Live live = live();
    if (live != null) {
      live.change(name, Objects.toString(value, ""));
    } else if (value == null) {
      given.remove(name);
    } else {
      given.put(name, value.toString());
    }
  }

  /** Returns the text that was set, or null. */
  protected final @Nullable String text(String name) {
    return given.get(name);
  }

  /** Returns the value in force: the running pool's, else what was set, else the default. */
  protected final @Nullable Object value(String name) {
    Live live = live();
    return live != null
        ? live.configuration().value(name)
        : new SettingNames(type).definition(name).parse(given.get(name));
  }
}
