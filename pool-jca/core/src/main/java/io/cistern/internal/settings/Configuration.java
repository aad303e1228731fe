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
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** One pool's settings, read and checked. A configuration is immutable. */
public final class Configuration<S extends PoolSettings> {
  private static final List<List<String>> LOGIN_FORMS =
      List.of(List.of("username", "usernameFile"), List.of("password", "passwordFile"));

  private final Class<S> type;
  private final SettingNames names;
  private final Map<String, String> texts;
  private final Map<String, @Nullable Object> parsed = new TreeMap<>();
  private final Sources sources;
  private final S values;

  /** The settings that were set directly, and all the settings as they were with the file's. */
  private record Sources(Map<String, String> given, Map<String, String> asRead) {}

  /** A configuration with what has changed in its file, and the names of those settings. */
  public record Reread(Configuration<?> configuration, SortedSet<String> changed) {}

  private Configuration(
      Class<S> type, SettingNames names, Map<String, String> texts, Sources sources) {
    this.sources = sources;
    this.type = type;
    this.names = names;
    this.texts = texts;
    names.definitions().forEach(definition -> parsed.put(definition.name(), parse(definition)));
    values =
        type.cast(
            Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, this::answer));
    values.check();
  }

  /**
   * Reads settings, which override those of any {@code configFile} that they name. The given values
   * are taken literally, and the names may be those of any known pool.
   *
   * @throws SettingsException if the settings cannot be used
   */
  public static <S extends PoolSettings> Configuration<S> read(
      Class<S> type, Map<String, String> given) {
    SettingNames names = new SettingNames(type);
    String poolName = nameIn(names, given.entrySet());
    try {
      Map<String, String> direct = names.translate(List.copyOf(given.entrySet()));
      Map<String, String> texts = new TreeMap<>();
      String file = direct.get("configFile");
      if (file != null) {
        List<Map.Entry<String, String>> entries = PropertiesReader.ofFile(file);
        if (!direct.containsKey("poolName")) {
          poolName = nameIn(names, entries);
        }
        texts.putAll(names.translateFile(entries));
        if (texts.containsKey("configFile")) {
          throw new IllegalArgumentException("a configFile cannot name another configFile");
        }
      }
      override(texts, direct);
      return new Configuration<>(type, names, texts, new Sources(new TreeMap<>(given), texts));
    } catch (IllegalArgumentException e) {
      throw refusal(poolName, e);
    }
  }

  /**
   * Puts a stronger source's settings over a weaker source's. A user name or a password counts as
   * one setting with its file, so either form displaces the other.
   */
  public static void override(Map<String, String> weaker, Map<String, String> stronger) {
    for (List<String> forms : LOGIN_FORMS) {
      if (forms.stream().anyMatch(name -> !stronger.getOrDefault(name, "").isEmpty())) {
        forms.forEach(weaker::remove);
      }
    }
    weaker.putAll(stronger);
  }

  /** Returns properties under the settings' own names, with their placeholders filled in. */
  public static Map<String, String> translate(
      Class<? extends PoolSettings> type, Properties properties) {
    SettingNames names = new SettingNames(type);
    try {
      return names.translate(PropertiesReader.of(properties));
    } catch (IllegalArgumentException e) {
      throw refusal(nameIn(names, properties.entrySet()), e);
    }
  }

  public S values() {
    return values;
  }

  /**
   * Returns a copy in which one setting has a new value.
   *
   * @throws SettingsException if the setting cannot change while the pool runs, or the value cannot
   *     be used
   */
  public Configuration<S> with(String name, String value) {
    try {
      Definition definition = names.definition(name);
      if (!definition.setting().live()) {
        throw new IllegalArgumentException(
            definition.name() + " cannot change while the pool runs");
      }
      if (value.isBlank()) {
        throw new IllegalArgumentException(definition.name() + " needs a value");
      }
      Map<String, String> changed = new TreeMap<>(texts);
      changed.putAll(names.translate(List.of(Map.entry(name, value))));
      // initialSize has had its effect, and must not stand in the way of a smaller cap.
      changed.remove("initialSize");
      return new Configuration<>(type, names, changed, sources);
    } catch (IllegalArgumentException e) {
      throw refusal(values.poolName(), e);
    }
  }

  /**
   * Reads the {@code configFile} again. A setting that has not changed there keeps its value, even
   * if that was set while the pool ran.
   *
   * @param alsoLive the settings that may change, beside those that are live anyway
   * @throws SettingsException if there is no file, it cannot be used, or it changes another setting
   */
  public Reread reread(Set<String> alsoLive) {
    if (values.configFile() == null) {
      throw new SettingsException(values.poolName(), "there is no configFile to read");
    }
    Sources fresh = read(type, sources.given()).sources;
    SortedSet<String> changed = new TreeSet<>(sources.asRead().keySet());
    changed.addAll(fresh.asRead().keySet());
    changed.removeIf(
        name ->
            name.equals("initialSize")
                || names.isIgnored(name)
                || Objects.equals(sources.asRead().get(name), fresh.asRead().get(name)));
    SortedSet<String> fixed = new TreeSet<>(changed);
    fixed.removeAll(alsoLive);
    names.definitions().stream()
        .filter(definition -> definition.setting().live())
        .forEach(definition -> fixed.remove(definition.name()));
    try {
      if (!fixed.isEmpty()) {
        throw new IllegalArgumentException(
            String.join(", ", fixed) + " cannot change while the pool runs");
      }
      Map<String, String> next = new TreeMap<>(texts);
      changed.forEach(name -> next.compute(name, (unused, old) -> fresh.asRead().get(name)));
      if (changed.contains("maxTotal")) {
        next.remove("initialSize");
      }
      return new Reread(new Configuration<>(type, names, next, fresh), changed);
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
    return new Configuration<>(type, names, changed, sources);
  }

  /** Returns each setting that has a value. The value of a secret setting is masked. */
  public Map<String, String> describe() {
    Map<String, String> described = new TreeMap<>();
    for (Definition definition : names.definitions()) {
      Object value = parsed.get(definition.name());
      if (value != null && !Map.of().equals(value)) {
        described.put(definition.name(), definition.setting().secret() ? "***" : value.toString());
      }
    }
    return described;
  }

  public List<Definition> definitions() {
    return names.definitions();
  }

  /** Returns the names that were given and only tune another pool's workings. */
  public List<String> ignoredNames() {
    return texts.keySet().stream().filter(names::isIgnored).toList();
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
    // A data source class refuses an unknown property, but a driver ignores one.
    if (!texts.containsKey("dataSourceClassName")) {
      for (String name : entries.keySet()) {
        names.requireDriverProperty(texts.containsKey(prefix + name) ? prefix + name : name, name);
      }
    }
    return Collections.unmodifiableMap(entries);
  }

  private @Nullable Object answer(Object proxy, Method method, Object[] arguments)
      throws Throwable {
    if (method.isDefault()) {
      // InvocationHandler.invokeDefault has a cache that would keep the class loader alive on JDK
      // 17.
      Class<?> owner = method.getDeclaringClass();
      return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
          .unreflectSpecial(method, owner)
          .invoke(proxy);
    }
    return method.getDeclaringClass() == Object.class
        ? method.invoke(this, arguments)
        : parsed.get(method.getName());
  }

  private static String nameIn(SettingNames names, Collection<? extends Map.Entry<?, ?>> entries) {
    return entries.stream()
        .filter(entry -> entry.getKey().toString().strip().equalsIgnoreCase("poolName"))
        .map(entry -> entry.getValue().toString().strip())
        .findFirst()
        .orElse(names.definition("poolName").setting().fallback());
  }

  private static SettingsException refusal(String poolName, IllegalArgumentException problem) {
    return new SettingsException(
        poolName, String.valueOf(problem.getMessage()), problem.getCause());
  }
}
