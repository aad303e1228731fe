package io.cistern.internal.settings;

import io.cistern.Credentials;
import io.cistern.SettingsException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One pool's settings, read and checked. Immutable. */
public final class Configuration<S extends PoolSettings> {
  private final Class<S> type;
  private final Vocabulary vocabulary;
  private final Map<String, String> texts;
  private final Map<String, @Nullable Object> parsed = new TreeMap<>();
  private final S values;

  private Configuration(Class<S> type, Vocabulary vocabulary, Map<String, String> texts) {
    this.type = type;
    this.vocabulary = vocabulary;
    this.texts = texts;
    vocabulary
        .definitions()
        .forEach(definition -> parsed.put(definition.name(), parse(definition)));
    values =
        type.cast(
            Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, this::answer));
    values.check();
  }

  /**
   * Reads settings, on top of those in the {@code configFile} that they name. The values are taken
   * literally; the names may be any pool's.
   *
   * @throws SettingsException if the settings cannot be used
   */
  public static <S extends PoolSettings> Configuration<S> read(
      Class<S> type, Map<String, String> given) {
    Vocabulary vocabulary = new Vocabulary(type);
    String poolName = nameIn(vocabulary, given.entrySet());
    try {
      Map<String, String> direct = vocabulary.translate(List.copyOf(given.entrySet()));
      Map<String, String> texts = new TreeMap<>();
      String file = direct.get("configFile");
      if (file != null) {
        List<Map.Entry<String, String>> entries = WrittenSettings.ofFile(file);
        if (!direct.containsKey("poolName")) {
          poolName = nameIn(vocabulary, entries);
        }
        texts.putAll(vocabulary.translateFile(entries));
        if (texts.containsKey("configFile")) {
          throw new IllegalArgumentException("a configFile cannot name another configFile");
        }
      }
      texts.putAll(direct);
      return new Configuration<>(type, vocabulary, texts);
    } catch (IllegalArgumentException e) {
      throw refusal(poolName, e);
    }
  }

  /** Returns properties under the settings' own names, with their placeholders filled in. */
  static Map<String, String> translate(Class<? extends PoolSettings> type, Properties properties) {
    Vocabulary vocabulary = new Vocabulary(type);
    try {
      return vocabulary.translate(WrittenSettings.of(properties));
    } catch (IllegalArgumentException e) {
      throw refusal(nameIn(vocabulary, properties.entrySet()), e);
    }
  }

  public S values() {
    return values;
  }

  /**
   * Returns these settings with one changed.
   *
   * @throws SettingsException if it cannot change live, or the value cannot be used
   */
  public Configuration<S> with(String name, String value) {
    try {
      Definition definition = vocabulary.definition(name);
      if (!definition.setting().live()) {
        throw new IllegalArgumentException(
            definition.name() + " cannot change while the pool runs");
      }
      if (value.isBlank()) {
        throw new IllegalArgumentException(definition.name() + " needs a value");
      }
      Map<String, String> changed = new TreeMap<>(texts);
      changed.putAll(vocabulary.translate(List.of(Map.entry(name, value))));
      // It has had its effect, and must not stand in the way of a smaller cap.
      changed.remove("initialSize");
      return new Configuration<>(type, vocabulary, changed);
    } catch (IllegalArgumentException e) {
      throw refusal(values.poolName(), e);
    }
  }

  /** Returns these settings for another pool, which logs in as given and in no other way. */
  public Configuration<S> withLogin(String poolName, Credentials login) {
    Map<String, String> changed = new TreeMap<>(texts);
    changed.keySet().removeAll(Set.of("usernameFile", "passwordFile", "credentialsProvider"));
    changed.put("poolName", poolName);
    changed.put("username", Objects.toString(login.username(), ""));
    changed.put("password", Objects.toString(login.password(), ""));
    return new Configuration<>(type, vocabulary, changed);
  }

  /** Returns each setting that has a value, with those that are secret as a whole masked. */
  public Map<String, String> describe() {
    Map<String, String> described = new TreeMap<>();
    for (Definition definition : vocabulary.definitions()) {
      Object value = parsed.get(definition.name());
      if (value != null && !Map.of().equals(value)) {
        described.put(definition.name(), definition.setting().secret() ? "***" : value.toString());
      }
    }
    return described;
  }

  public List<Definition> definitions() {
    return vocabulary.definitions();
  }

  /** Returns the names that were given and only tune another pool's workings. */
  public List<String> ignoredNames() {
    return texts.keySet().stream().filter(vocabulary::isIgnored).toList();
  }

  @Nullable Object value(String name) {
    return parsed.get(name);
  }

  private @Nullable Object parse(Definition definition) {
    String prefix = definition.setting().prefix();
    if (prefix.isEmpty()) {
      return definition.parse(texts.get(definition.name()));
    }
    Map<String, String> entries = Values.entries(texts.getOrDefault(definition.name(), ""));
    texts.forEach(
        (name, text) -> {
          if (name.startsWith(prefix)) {
            String earlier = entries.put(name.substring(prefix.length()), text);
            if (earlier != null && !earlier.equals(text)) {
              throw new IllegalArgumentException(
                  name + " is also in " + definition.name() + ", with another value");
            }
          }
        });
    // A data source class refuses what it does not know, but a driver ignores it.
    if (!texts.containsKey("dataSourceClassName")) {
      for (String name : entries.keySet()) {
        vocabulary.requireDriverProperty(
            texts.containsKey(prefix + name) ? prefix + name : name, name);
      }
    }
    return Collections.unmodifiableMap(entries);
  }

  private @Nullable Object answer(Object proxy, Method method, Object[] arguments)
      throws Throwable {
    if (method.isDefault()) {
      // Not InvocationHandler.invokeDefault, whose cache keeps the class loader alive on JDK 17.
      Class<?> owner = method.getDeclaringClass();
      return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
          .unreflectSpecial(method, owner)
          .invoke(proxy);
    }
    return method.getDeclaringClass() == Object.class
        ? method.invoke(this, arguments)
        : parsed.get(method.getName());
  }

  private static String nameIn(
      Vocabulary vocabulary, Collection<? extends Map.Entry<?, ?>> entries) {
    return entries.stream()
        .filter(entry -> entry.getKey().toString().strip().equalsIgnoreCase("poolName"))
        .map(entry -> entry.getValue().toString().strip())
        .findFirst()
        .orElse(vocabulary.definition("poolName").setting().fallback());
  }

  private static SettingsException refusal(String poolName, IllegalArgumentException problem) {
    return new SettingsException(
        poolName, String.valueOf(problem.getMessage()), problem.getCause());
  }
}
