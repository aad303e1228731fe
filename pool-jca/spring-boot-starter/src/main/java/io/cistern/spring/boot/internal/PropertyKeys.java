package io.cistern.spring.boot.internal;

import static io.cistern.internal.text.Log.LOG;

import java.beans.PropertyDescriptor;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.origin.Origin;
import org.springframework.core.env.Environment;

/** Reads an application's properties by Spring Boot's rules, and knows which nobody has read. */
final class PropertyKeys {
  private final Binder binder;
  private final Iterable<ConfigurationPropertySource> sources;
  private final Set<ConfigurationPropertyName> read = new HashSet<>();
  private final Set<ConfigurationPropertyName> readWithChildren = new HashSet<>();

  PropertyKeys(Environment environment) {
    binder = Binder.get(environment);
    sources = ConfigurationPropertySources.get(environment);
  }

  <T> @Nullable T value(String key, Class<T> type) {
    skip(key);
    return binder.bind(key, type).orElse(null);
  }

  /** Reads a text, or a list whose elements it joins, from the first source that has either. */
  @Nullable String textOrList(String key, String separator) {
    ConfigurationPropertyName name = ConfigurationPropertyName.of(key);
    ConfigurationPropertyName first = name.append("[0]");
    read.add(name);
    if (find(first) != null) {
      readWithChildren.add(name);
    }
    for (ConfigurationPropertySource source : sources) {
      if (source.getConfigurationProperty(name) != null) {
        return value(key, String.class);
      } else if (source.getConfigurationProperty(first) != null) {
        return String.join(separator, binder.bind(name, Bindable.listOf(String.class)).get());
      }
    }
    return null;
  }

  /** Reads the keys below a key. They keep their letter case and their dots. */
  Map<String, String> entries(String key) {
    if (unread(key).isEmpty()) {
      return Map.of();
    }
    readWithChildren.add(ConfigurationPropertyName.of(key));
    return binder.bind(key, Bindable.mapOf(String.class, String.class)).get();
  }

  /** Counts a key as read, since it is honoured elsewhere. */
  void skip(String key) {
    read.add(ConfigurationPropertyName.of(key));
  }

  /** Counts as read the keys that Spring Boot binds to a class's own properties. */
  void skip(String prefix, Class<?> properties) {
    for (PropertyDescriptor property : BeanUtils.getPropertyDescriptors(properties)) {
      skip(prefix + "." + DataObjectPropertyName.toDashedForm(property.getName()));
    }
  }

  /** Lists the keys below a prefix that have a value which has not been read. */
  List<ConfigurationPropertyName> unread(String prefix) {
    ConfigurationPropertyName parent = ConfigurationPropertyName.of(prefix);
    List<ConfigurationPropertyName> names = new ArrayList<>();
    for (ConfigurationPropertySource source : sources) {
      if (source instanceof IterableConfigurationPropertySource listed) {
        listed.stream()
            .filter(name -> parent.isAncestorOf(name) && !isRead(source, name))
            .forEach(names::add);
      }
    }
    return names;
  }

  /** Warns of each unread key below a prefix. */
  void ignoreUnread(String prefix, String reason) {
    unread(prefix).forEach(name -> ignore(name, reason));
  }

  /** Warns of a key that has no effect without the starter either, and counts it as read. */
  void ignore(ConfigurationPropertyName name, String reason) {
    if (read.add(name)) {
      LOG.log(Level.WARNING, describe(name) + " has no effect, with Cistern or without: " + reason);
    }
  }

  UnusablePropertyException refusal(String key, String reason) {
    return refusal(ConfigurationPropertyName.of(key), reason);
  }

  UnusablePropertyException refusal(ConfigurationPropertyName name, String reason) {
    return new UnusablePropertyException(describe(name), reason);
  }

  /** Names the key and where it was set, and not its value. */
  private String describe(ConfigurationPropertyName name) {
    Origin origin = Origin.from(find(name));
    return name + (origin == null ? "" : " (" + origin + ")");
  }

  /** Returns the letters and digits of a name, in lower case, from one of its elements on. */
  static String lettersOf(ConfigurationPropertyName name, int firstElement) {
    return IntStream.range(firstElement, name.getNumberOfElements())
        .mapToObj(element -> name.getElement(element, Form.UNIFORM))
        .collect(Collectors.joining());
  }

  /** The environment lists A_MAX_TOTAL as a.max.total, and also gives it for a.max-total. */
  private boolean isRead(ConfigurationPropertySource source, ConfigurationPropertyName name) {
    String letters = lettersOf(name, 0);
    return readWithChildren.stream().anyMatch(parent -> parent.isAncestorOf(name))
        || read.stream()
            .anyMatch(
                key ->
                    lettersOf(key, 0).equals(letters)
                        && source.getConfigurationProperty(key) != null);
  }

  private @Nullable ConfigurationProperty find(ConfigurationPropertyName name) {
    for (ConfigurationPropertySource source : sources) {
      ConfigurationProperty property = source.getConfigurationProperty(name);
      if (property != null) {
        return property;
      }
    }
    return null;
  }
}
