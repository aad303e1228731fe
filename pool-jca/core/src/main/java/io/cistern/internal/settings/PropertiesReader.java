package io.cistern.internal.settings;

import io.cistern.internal.text.SecretSyntax;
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

/** Reads settings from properties. It drops stray spaces and fills in placeholders. */
final class PropertiesReader {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\$(\\$?)\\{([^}]*)}");

  /** Includes the byte order mark, and the no-break spaces of text copied from a web page. */
  private static final Pattern OUTER_SPACE =
      Pattern.compile("^[\\s\\p{Z}\\uFEFF]+|[\\s\\p{Z}\\uFEFF]+\\z");

  /** A name as people give it to an environment variable or a system property. */
  private static final Pattern VARIABLE_NAME =
      Pattern.compile("(env\\.)?[A-Z][A-Z0-9_]*|[a-z]+([._-][a-zA-Z]+)+");

  /** A broken Unicode escape, or a line end that would draw a password into another value. */
  private static final Pattern STRAY_BACKSLASH =
      Pattern.compile(
          "(?m)^[ \\t]*+(?![#!])(?:[^\\\\\\r\\n]|\\\\(?!u).|\\\\u\\p{XDigit}{4})*+"
              + "(?:\\\\u|(?<![;&?,(\\s])(?<!\\\\n)\\\\\\R[ \\t]*[\\w.]*"
              + SecretSyntax.NAME
              + "\\s*[=:])");

  private PropertiesReader() {}

  static List<Map.Entry<String, String>> of(Properties properties) {
    Map<String, Object> all = new TreeMap<>();
    properties.stringPropertyNames().forEach(name -> all.put(name, properties.getProperty(name)));
    // Numbers and flags that were put as objects are not among the string properties.
    properties.forEach((name, value) -> all.put(name.toString(), value));
    boolean literal = properties instanceof LiteralProperties;
    return all.entrySet().stream()
        .map(
            entry ->
                literal
                    ? Map.entry(entry.getKey(), entry.getValue().toString())
                    : tidy(entry.getKey(), entry.getValue()))
        .toList();
  }

  /** Reads a properties file. A name that the file repeats is listed each time. */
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
    String text = Texts.readFile("configFile", path);
    requireSoundBackslashes(path, text);
    try {
      collector.load(new StringReader(text));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return entries;
  }

  /** Refuses a stray backslash, which usually comes from a Windows path. */
  private static void requireSoundBackslashes(String path, String text) {
    Matcher mistake = STRAY_BACKSLASH.matcher(text);
    if (mistake.find()) {
      throw new IllegalArgumentException(
          "line "
              + text.substring(0, mistake.start() + 1).lines().count()
              + " of configFile "
              + Texts.quote(path)
              + " has a backslash that cannot be meant as an escape. Write \\\\ for a backslash");
    }
  }

  private static Map.Entry<String, String> tidy(String written, Object value) {
    String name = strip(written);
    String given = strip(value.toString());
    String text =
        PLACEHOLDER
            .matcher(given)
            .replaceAll(
                found ->
                    Matcher.quoteReplacement(
                        found.group(1).isEmpty()
                            ? lookUp(name, given, found.group(2))
                            : found.group().substring(1)));
    return Map.entry(name, text);
  }

  private static String strip(String text) {
    return OUTER_SPACE.matcher(text).replaceAll("");
  }

  private static String lookUp(String setting, String given, String placeholder) {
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
              + (mayBeSecret(setting, given, name) ? "..." : name)
              + "}, which is neither a system property nor an environment variable."
              + " Write $${ for a literal ${");
    }
    return value;
  }

  /** Whether what looks like a placeholder may really be a part of a password. */
  private static boolean mayBeSecret(String setting, String given, String name) {
    List<String> secrets =
        SecretSyntax.isSecretName(setting) ? List.of(given) : SecretSyntax.secretsIn(given);
    String placeholder = "${" + name + "}";
    boolean conventional = VARIABLE_NAME.matcher(name).matches();
    return secrets.stream()
        .anyMatch(secret -> secret.contains(name) && !(conventional && secret.equals(placeholder)));
  }
}
