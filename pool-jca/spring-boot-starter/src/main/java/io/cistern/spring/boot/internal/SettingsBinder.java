package io.cistern.spring.boot.internal;

import static org.springframework.boot.context.properties.bind.DataObjectPropertyName.toDashedForm;

import io.cistern.SettingsException;
import io.cistern.internal.settings.Configuration;
import io.cistern.internal.settings.Conversion;
import io.cistern.internal.settings.Definition;
import io.cistern.internal.settings.LiteralProperties;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.settings.Setting;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.convert.DurationStyle;

/**
 * Reads properties as one kind of pool's settings. Every name, type and unit comes from the
 * settings' definitions, so a new setting needs no change here.
 */
final class SettingsBinder {
  private final PropertyKeys keys;
  private final Class<? extends PoolSettings> type;
  private final List<Definition> definitions;

  SettingsBinder(PropertyKeys keys, Class<? extends PoolSettings> type) {
    this.keys = keys;
    this.type = type;
    definitions = Definition.allOf(type);
  }

  /**
   * Returns the properties below a prefix, under the settings' own names and in their own units.
   *
   * @throws UnusablePropertyException if a key is no setting, or its value cannot be used
   */
  Map<String, String> bind(String prefix) {
    return bindRest(prefix, bindSettings(prefix, name -> true));
  }

  /**
   * The same for another pool's prefix, where a key counts only if that pool has it.
   *
   * @param inEffect that pool's properties. Without any, each key that is a setting counts
   */
  Map<String, String> bindFor(String prefix, Set<String> inEffect) {
    Map<String, String> settings =
        bindSettings(prefix, name -> inEffect.isEmpty() || inEffect.contains(name));
    ignoreAllBut(prefix, inEffect);
    return bindRest(prefix, settings);
  }

  /** Warns of the unread keys below another pool's prefix that are not in effect on that pool. */
  void ignoreAllBut(String prefix, Set<String> inEffect) {
    int depth = ConfigurationPropertyName.of(prefix).getNumberOfElements();
    for (ConfigurationPropertyName name : keys.unread(prefix)) {
      // A map's entries have further elements, and so has a variable with an _ between its words.
      if (!inEffect.contains(name.getElement(depth, Form.UNIFORM))
          && !inEffect.contains(PropertyKeys.lettersOf(name, depth))) {
        keys.ignore(
            name,
            inEffect.isEmpty()
                ? "Spring Boot would not choose that pool"
                : "that pool has no such property");
      }
    }
  }

  private Map<String, String> bindSettings(String prefix, Predicate<String> counts) {
    Map<String, String> settings = new TreeMap<>();
    for (Definition definition : definitions) {
      bindSetting(prefix, definition, counts, settings);
      bindEntries(prefix, definition, counts, settings);
    }
    return settings;
  }

  private Map<String, String> bindRest(String prefix, Map<String, String> settings) {
    int depth = ConfigurationPropertyName.of(prefix).getNumberOfElements();
    for (ConfigurationPropertyName name : keys.unread(prefix)) {
      String letters = PropertyKeys.lettersOf(name, depth);
      Definition meant = definitionOf(letters);
      if (meant != null) {
        throw keys.refusal(name, "write " + prefix + "." + toDashedForm(meant.name()));
      }
      // The pool accepts the names that only tune another pool's workings, and logs them.
      settings.putAll(translate(name, letters, "unused"));
    }
    return settings;
  }

  /** Reads one of Spring Boot's own keys as a setting, if the key is set. */
  Map<String, String> bindAs(String key, String setting) {
    Definition definition = definition(setting);
    return read(key, setting, definition, definition.unit());
  }

  Definition definition(String setting) {
    return Objects.requireNonNull(definitionOf(setting), setting);
  }

  /** Warns of a pool's setting that stands under a prefix where no pool would look for it. */
  void ignoreMisplaced(String prefix, String rightPrefix) {
    int depth = ConfigurationPropertyName.of(prefix).getNumberOfElements();
    for (ConfigurationPropertyName name : keys.unread(prefix)) {
      Definition meant = definitionOf(PropertyKeys.lettersOf(name, depth));
      if (meant != null) {
        keys.ignore(
            name,
            "Spring Boot has no such property. Write "
                + rightPrefix
                + "."
                + toDashedForm(meant.name()));
      }
    }
  }

  private void bindSetting(
      String prefix,
      Definition definition,
      Predicate<String> counts,
      Map<String, String> settings) {
    Map<String, @Nullable ChronoUnit> units = new TreeMap<>();
    units.put(definition.name(), definition.unit());
    for (Setting.Alias alias : definition.setting().aliases()) {
      boolean millis = alias.as() == Conversion.MILLIS_TO_SECONDS;
      units.put(alias.value(), millis ? ChronoUnit.MILLIS : definition.unit());
    }
    units.keySet().removeIf(counts.negate());
    Map<String, String> keysByValue = new HashMap<>();
    units.forEach(
        (name, unit) -> {
          String key = prefix + "." + toDashedForm(name);
          String value = read(key, name, definition, unit).get(definition.name());
          if (value != null) {
            if (!keysByValue.isEmpty() && !keysByValue.containsKey(value)) {
              String other = keysByValue.values().iterator().next();
              throw keys.refusal(key, other + " is the same setting, and has another value");
            }
            keysByValue.put(value, key);
            settings.put(definition.name(), value);
          }
        });
  }

  /** A map's entries stand below its name, below its prefix, or below HikariCP's name for it. */
  private void bindEntries(
      String prefix,
      Definition definition,
      Predicate<String> counts,
      Map<String, String> settings) {
    String entryPrefix = definition.setting().prefix();
    if (!entryPrefix.isEmpty()) {
      String word = entryPrefix.replace(".", "");
      for (String name : List.of(word + "Properties", word, definition.name())) {
        if (counts.test(name)) {
          keys.entries(prefix + "." + toDashedForm(name))
              .forEach((entry, value) -> settings.put(entryPrefix + entry, value));
        }
      }
    }
  }

  private Map<String, String> read(
      String key, String name, Definition definition, @Nullable ChronoUnit unit) {
    String text = text(key, definition);
    if (text == null) {
      return Map.of();
    } else if (text.isEmpty()) {
      // An empty value restores the default, also over a value from a weaker prefix.
      return Map.of(definition.name(), "");
    }
    return translate(
        ConfigurationPropertyName.of(key), name, unit == null ? text : inUnit(key, text, unit));
  }

  private @Nullable String text(String key, Definition definition) {
    Class<?> valueType = definition.type();
    if (valueType == String.class) {
      return keys.textOrList(key, definition.setting().doc().contains("semicolons") ? ";" : ",");
    } else if (valueType == boolean.class || valueType == Boolean.class) {
      return Objects.toString(keys.value(key, Boolean.class), null);
    }
    String text = keys.value(key, String.class);
    return text != null && valueType.isEnum() ? text.replaceAll("(?<=\\w)-", "_") : text;
  }

  private String inUnit(String key, String text, ChronoUnit unit) {
    String name = unit == ChronoUnit.SECONDS ? "seconds" : "milliseconds";
    Duration duration;
    long amount;
    try {
      duration = DurationStyle.detectAndParse(text.strip(), unit);
      amount = duration.dividedBy(unit.getDuration());
    } catch (IllegalArgumentException | ArithmeticException e) {
      throw keys.refusal(key, "it must be a number of " + name + ", or a duration such as 30s");
    }
    if (!Duration.of(amount, unit).equals(duration)) {
      throw keys.refusal(key, "it must come to whole " + name);
    }
    return Long.toString(amount);
  }

  private Map<String, String> translate(ConfigurationPropertyName key, String name, String text) {
    try {
      return Configuration.translate(type, new LiteralProperties(Map.of(name, text)));
    } catch (SettingsException e) {
      // The message begins with the pool's name, which is not known yet.
      throw keys.refusal(key, String.valueOf(e.getMessage()).replaceFirst("^[^:]*: ", ""));
    }
  }

  private @Nullable Definition definitionOf(String name) {
    for (Definition definition : definitions) {
      Stream<String> aliases = Stream.of(definition.setting().aliases()).map(Setting.Alias::value);
      if (definition.name().equalsIgnoreCase(name) || aliases.anyMatch(name::equalsIgnoreCase)) {
        return definition;
      }
    }
    return null;
  }
}
