package io.cistern.internal.settings;

import io.cistern.internal.text.Texts;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Settings as people write them in properties: stray spaces dropped, placeholders filled in. */
final class WrittenSettings {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\$(\\$?)\\{([^}]*)}");

  private WrittenSettings() {}

  static List<Map.Entry<String, String>> of(Properties properties) {
    Map<String, Object> all = new TreeMap<>();
    properties.stringPropertyNames().forEach(name -> all.put(name, properties.getProperty(name)));
    // Numbers and flags that were put as objects are not among the string properties.
    properties.forEach((name, value) -> all.put(name.toString(), value));
    return all.entrySet().stream().map(entry -> tidy(entry.getKey(), entry.getValue())).toList();
  }

  /** Reads a properties file. A name that it repeats is listed each time. */
  static List<Map.Entry<String, String>> ofFile(String path) {
    List<Map.Entry<String, String>> entries = new ArrayList<>();
    Properties collector =
        new Properties() {
          @Override
          public synchronized @Nullable Object put(Object name, Object value) {
            entries.add(tidy(name.toString(), value));
            return null;
          }
        };
    try {
      collector.load(new StringReader(Texts.readFile("configFile", path)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return entries;
  }

  private static Map.Entry<String, String> tidy(String written, Object value) {
    String name = written.replace("\uFEFF", "").strip();
    String text =
        PLACEHOLDER
            .matcher(value.toString().strip())
            .replaceAll(
                found ->
                    Matcher.quoteReplacement(
                        found.group(1).isEmpty()
                            ? lookUp(name, found.group(2))
                            : found.group().substring(1)));
    return Map.entry(name, text);
  }

  private static String lookUp(String setting, String placeholder) {
    String[] nameAndDefault = placeholder.split(":-?", 2);
    String name = nameAndDefault[0].strip();
    String value = name.isEmpty() ? null : System.getProperty(name);
    if (value == null) {
      value = System.getenv(name.replaceFirst("^env\\.", ""));
    }
    if (value == null && nameAndDefault.length == 2) {
      value = nameAndDefault[1];
    }
    if (value == null) {
      throw new IllegalArgumentException(
          setting
              + " uses ${"
              + name
              + "}, which is neither a system property nor an environment variable."
              + " Write $${ for a literal ${");
    }
    return value;
  }
}
