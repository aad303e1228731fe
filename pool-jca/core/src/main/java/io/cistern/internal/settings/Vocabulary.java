package io.cistern.internal.settings;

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
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Translates the names that people write, in any letter case and from any of the known pools, into
 * one kind of pool's own.
 */
final class Vocabulary {
  private record Word(Definition definition, Conversion conversion) {}

  private final List<Definition> definitions;
  private final Map<String, Word> words = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Set<String> ignored = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

  Vocabulary(Class<? extends PoolSettings> type) {
    definitions = Definition.allOf(type);
    for (Definition definition : definitions) {
      words.put(definition.name(), new Word(definition, Conversion.SAME));
      for (Setting.Alias alias : definition.setting().aliases()) {
        words.put(alias.value(), new Word(definition, alias.as()));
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
    return word(name).definition();
  }

  boolean isIgnored(String name) {
    return ignored.contains(name);
  }

  /**
   * Returns the same settings under their own names and units, each checked. Ignored names stay as
   * they are.
   */
  Map<String, String> translate(List<Map.Entry<String, String>> given) {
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
        if (text.isEmpty()) {
          word(name);
          continue;
        }
        Word word = word(name);
        ownName = word.definition().name();
        text = checked(name, word, text);
        meaning = word.definition()::parse;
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

  private static String checked(String name, Word word, String text) {
    try {
      String converted = word.conversion().apply(text);
      word.definition().parse(converted);
      return converted;
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          name + " " + e.getMessage() + ", but is " + Texts.quote(text));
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

  private Word word(String name) {
    Word word = words.get(name);
    if (word == null) {
      String nearest =
          Collections.min(words.keySet(), Comparator.comparingInt(known -> distance(name, known)));
      boolean alike = distance(name, nearest) <= Math.max(name.length(), nearest.length()) / 2;
      throw new IllegalArgumentException(
          "there is no setting "
              + Texts.quote(name)
              + (alike ? ". Did you mean " + nearest + "?" : ""));
    }
    return word;
  }

  /** The edit distance between two names, in any letter case. */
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
