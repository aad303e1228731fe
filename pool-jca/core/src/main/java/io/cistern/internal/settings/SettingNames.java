package io.cistern.internal.settings;

import io.cistern.internal.text.SecretSyntax;
import io.cistern.internal.text.Texts;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Translates the names that people write, in any letter case and from any of the known pools, into
 * the names of one settings interface.
 */
final class SettingNames {
  private record KnownName(Definition definition, Conversion conversion) {}

  /** Words in camel case, or joined by dots, hyphens or underscores. */
  private static final Pattern NAME_SHAPE =
      Pattern.compile("[A-Za-z][a-z]+(?:[._-][a-z]+|[A-Z]+[a-z]{2,})*+[A-Z]*");

  private static final Pattern QUOTES_OR_COMMENT = Pattern.compile("^[\"']|\\s[#;]");

  /** Names of settings that some drivers have for properties of their own. */
  private static final Set<String> SHARED_WITH_DRIVERS =
      Set.of(
          "autocommit",
          "catalog",
          "connectionproperties",
          "connectiontimeout",
          "defaultautocommit",
          "defaultcatalog",
          "defaultschema",
          "defaulttransactionisolation",
          "initsql",
          "password",
          "poolname",
          "readonly",
          "schema",
          "transactionisolation",
          "url",
          "user",
          "username");

  private final List<Definition> definitions;
  private final Setting.@Nullable RewrittenBy rewriter;
  private final Map<String, KnownName> knownNames = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Set<String> ignored = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

  SettingNames(Class<? extends PoolSettings> type) {
    definitions = Definition.allOf(type);
    rewriter = type.getAnnotation(Setting.RewrittenBy.class);
    for (Definition definition : definitions) {
      knownNames.put(definition.name(), new KnownName(definition, Conversion.SAME));
      for (Setting.Alias alias : definition.setting().aliases()) {
        knownNames.put(alias.value(), new KnownName(definition, alias.as()));
      }
    }
    for (Class<?> declarer : List.of(PoolSettings.class, type)) {
      Setting.Ignored names = declarer.getAnnotation(Setting.Ignored.class);
      if (names != null) {
        Collections.addAll(ignored, names.value());
      }
    }
  }

  List<Definition> definitions() {
    return definitions;
  }

  Definition definition(String name) {
    return lookUp(name).definition();
  }

  boolean isKnown(String name) {
    return knownNames.containsKey(name) || isIgnored(name) || entryName(name) != null;
  }

  /** Whether a name is one of a setting's names. */
  boolean means(String name, String setting) {
    KnownName known = knownNames.get(name);
    return known != null && known.definition().name().equals(setting);
  }

  boolean isIgnored(String name) {
    return ignored.contains(name);
  }

  /**
   * Returns the same settings under their own names and units, each checked. Ignored names stay as
   * they are.
   */
  Map<String, String> translate(List<Map.Entry<String, String>> given) {
    return translate(rewritten(given), false);
  }

  /** Translates the entries of a file, which come in the order of its lines. */
  Map<String, String> translateFile(List<Map.Entry<String, String>> lines) {
    return translate(rewritten(lines), true);
  }

  private List<Map.Entry<String, String>> rewritten(List<Map.Entry<String, String>> given) {
    try {
      return rewriter == null
          ? given
          : rewriter.value().getConstructor().newInstance().apply(given);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private Map<String, String> translate(
      List<Map.Entry<String, String>> given, boolean inFileOrder) {
    Map<String, String> translated = new TreeMap<>();
    Map<String, String> givenAs = new HashMap<>();
    for (Map.Entry<String, String> entry : given) {
      String name = entry.getKey();
      if (isIgnored(name)) {
        translated.put(name, entry.getValue());
        continue;
      }
      String ownName = entryName(name);
      String text = entry.getValue();
      Function<String, @Nullable Object> meaning = value -> value;
      if (ownName == null) {
        if (!knownNames.containsKey(name) && mayContinueASecret(entry, given, inFileOrder)) {
          throw new IllegalArgumentException(
              (inFileOrder
                      ? "the line after " + given.get(given.indexOf(entry) - 1).getKey()
                      : "a property with a name of " + name.length() + " characters")
                  + " is no setting. It is not shown, since it may be the rest of a password."
                  + " Keep each value on one line");
        }
        if (text.isEmpty()) {
          lookUp(name);
          continue;
        }
        KnownName known = lookUp(name);
        ownName = known.definition().name();
        text = checked(name, known, text);
        meaning = known.definition()::parse;
      }
      String earlier = translated.put(ownName, text);
      String earlierName = givenAs.put(ownName, name);
      if (earlier != null && !Objects.equals(meaning.apply(earlier), meaning.apply(text))) {
        throw new IllegalArgumentException(
            name.equals(earlierName)
                ? name + " is given twice, with different values"
                : earlierName + " and " + name + " are the same setting, and their values differ");
      }
    }
    return translated;
  }

  /** Whether an entry with an unknown name may be the second line of a wrapped password. */
  private boolean mayContinueASecret(
      Map.Entry<String, String> entry, List<Map.Entry<String, String>> all, boolean inFileOrder) {
    String name = entry.getKey();
    if (distance(name, nearest(name)) <= Math.min(2, name.length() / 3) || meantAs(name) != null) {
      return false;
    }
    if (inFileOrder) {
      int index = all.indexOf(entry);
      return index > 0 && hasSecret(all.get(index - 1));
    }
    boolean looksLikeASetting =
        NAME_SHAPE.matcher(name).matches() && !entry.getValue().matches("=*");
    return !looksLikeASetting && all.stream().anyMatch(SettingNames::hasSecret);
  }

  private static boolean hasSecret(Map.Entry<String, String> entry) {
    return SecretSyntax.isSecretName(entry.getKey())
        || !SecretSyntax.secretsIn(entry.getValue()).isEmpty();
  }

  /** Returns the known name that a name ends in, if prefixes and hyphens are left out. */
  private @Nullable String meantAs(String name) {
    String bare = name.substring(name.lastIndexOf('.') + 1).replaceAll("[-_]", "");
    return knownNames.keySet().stream().filter(bare::equalsIgnoreCase).findFirst().orElse(null);
  }

  /** Refuses a property for the driver that has the name of one of the pool's own settings. */
  void requireDriverProperty(String writtenAs, String property) {
    String setting = meantAs(property);
    if (setting != null && !SHARED_WITH_DRIVERS.contains(setting.toLowerCase(Locale.ROOT))) {
      throw new IllegalArgumentException(
          Texts.quote(writtenAs)
              + " would go to the driver, but names a setting of the pool. Write "
              + setting
              + " on its own. If the driver does have such a property, put it in the url");
    }
  }

  private static String checked(String name, KnownName known, String text) {
    try {
      String converted = known.conversion().apply(text);
      known.definition().parse(converted);
      return converted;
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          name
              + " "
              + e.getMessage()
              + ", but is "
              + Texts.quote(text)
              + (QUOTES_OR_COMMENT.matcher(text).find()
                  ? ". Quotes, and a comment on the same line, count as part of a value"
                  : ""));
    }
  }

  /** Returns the name with its prefix spelled right if it is an entry of a map setting. */
  private @Nullable String entryName(String name) {
    for (Definition definition : definitions) {
      String prefix = definition.setting().prefix();
      if (!prefix.isEmpty() && name.regionMatches(true, 0, prefix, 0, prefix.length())) {
        return prefix + name.substring(prefix.length());
      }
    }
    return null;
  }

  private KnownName lookUp(String name) {
    KnownName known = knownNames.get(name);
    if (known == null) {
      throw new IllegalArgumentException(noSuchSetting(name));
    }
    return known;
  }

  /** Says that a name is not known, and which name may have been meant. */
  String noSuchSetting(String name) {
    String meant = meantAs(name);
    String nearest = meant != null ? meant : nearest(name);
    boolean alike =
        meant != null || distance(name, nearest) <= Math.max(name.length(), nearest.length()) / 2;
    return "there is no setting "
        + Texts.quote(name)
        + (alike ? ". Did you mean " + nearest + "?" : "");
  }

  private String nearest(String name) {
    return Collections.min(
        knownNames.keySet(), Comparator.comparingInt(other -> distance(name, other)));
  }

  /** Returns the edit distance between two names, in any letter case. */
  private static int distance(String one, String other) {
    String from = one.toLowerCase(Locale.ROOT);
    String to = other.toLowerCase(Locale.ROOT);
    int[] row = IntStream.rangeClosed(0, to.length()).toArray();
    for (int i = 1; i <= from.length(); i++) {
      int diagonal = row[0];
      row[0] = i;
      for (int j = 1; j <= to.length(); j++) {
        int replace = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replace, 1 + Math.min(row[j], row[j - 1]));
      }
    }
    return row[to.length()];
  }
}
