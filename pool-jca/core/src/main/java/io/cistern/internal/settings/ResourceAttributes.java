package io.cistern.internal.settings;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.text.Texts;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Turns the attributes of a Tomcat {@code <Resource>} into a pool's settings. */
public final class ResourceAttributes {
  private final SettingNames names;
  private final String resourceName;
  private final Map<String, String> attributes;

  public ResourceAttributes(
      Class<? extends PoolSettings> type, String resourceName, Map<String, String> attributes) {
    this.names = new SettingNames(type);
    this.resourceName = resourceName;
    this.attributes = new TreeMap<>(attributes);
  }

  /**
   * Does what DBCP and Tomcat JDBC do with mistakes, so that a resource which ran there also runs
   * here: drops an unknown attribute, and lowers a size that is above its limit. Each is logged.
   */
  public ResourceAttributes withoutMistakes() {
    for (String name : List.copyOf(attributes.keySet())) {
      if (!names.isKnown(name)) {
        warn("an attribute is ignored, because " + names.noSuchSetting(name));
        attributes.remove(name);
      }
    }
    lower("initialSize", "maxTotal");
    lower("minIdle", "maxTotal");
    lower("minIdle", "maxIdle");
    return this;
  }

  /** Returns the settings. The pool has the resource's name, unless a setting names it. */
  public Map<String, String> settings() {
    if (text("poolName").isEmpty() && !fileNamesThePool()) {
      attributes.put("poolName", resourceName);
    }
    return attributes;
  }

  private boolean fileNamesThePool() {
    try {
      return !text("configFile").isEmpty()
          && PropertiesReader.ofFile(text("configFile")).stream()
              .anyMatch(line -> line.getKey().equalsIgnoreCase("poolName"));
    } catch (IllegalArgumentException e) {
      return false; // The pool's start reports the file.
    }
  }

  private void lower(String size, String limit) {
    String limitText = text(limit);
    if (limitText.isEmpty() && text("configFile").isEmpty()) {
      limitText = names.definition(limit).setting().fallback();
    }
    if (text(size).matches("\\d{1,9}")
        && limitText.matches("\\d{1,9}")
        && Integer.parseInt(text(size)) > Integer.parseInt(limitText)) {
      warn(size + " (" + text(size) + ") is lowered to " + limit + " (" + limitText + ")");
      attributes.keySet().removeIf(name -> names.means(name, size));
      attributes.put(size, limitText);
    }
  }

  /** Returns what a setting was given under any of its names, or an empty text. */
  private String text(String setting) {
    return attributes.entrySet().stream()
        .filter(attribute -> names.means(attribute.getKey(), setting))
        .map(attribute -> attribute.getValue().strip())
        .findFirst()
        .orElse("");
  }

  private void warn(String what) {
    LOG.log(Level.WARNING, () -> Texts.nameOf(resourceName) + ": " + what);
  }
}
