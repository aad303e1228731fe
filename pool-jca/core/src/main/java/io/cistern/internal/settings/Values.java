package io.cistern.internal.settings;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * Turns text into a setting's type. A refusal says what was expected, and never quotes the text.
 */
public final class Values {
  private Values() {}

  static Object parse(Class<?> type, String text) {
    if (type == String.class) {
      return text;
    } else if (type == boolean.class || type == Boolean.class) {
      return flag(text);
    } else if (type == long.class) {
      return wholeNumber(text);
    } else if (type == int.class || type == Integer.class) {
      long number = wholeNumber(text);
      if (number != (int) number) {
        throw new IllegalArgumentException("must be at most " + Integer.MAX_VALUE);
      }
      return (int) number;
    } else if (type == Map.class) {
      return entries(text);
    }
    return constant(requireNonNull(type.getEnumConstants()), text.strip());
  }

  static long wholeNumber(String text) {
    try {
      return Long.parseLong(text.strip());
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException("must be a whole number, without a unit or separators");
    }
  }

  public static boolean flag(String text) {
    return switch (text.strip().toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw new IllegalArgumentException("must be true or false");
    };
  }

  /** Reads DBCP's {@code name=value;name=value}, where a name alone has an empty value. */
  static Map<String, String> entries(String text) {
    Map<String, String> entries = new TreeMap<>();
    for (String entry : text.split("[;\r\n]", -1)) {
      if (!entry.isBlank()) {
        String[] parts = entry.split("=", 2);
        entries.put(parts[0].strip(), parts.length == 2 ? parts[1].strip() : "");
      }
    }
    return entries;
  }

  private static Object constant(Object[] constants, String text) {
    for (Object constant : constants) {
      if (constant.toString().equalsIgnoreCase(text)
          || (constant instanceof HasAliases aliased && aliased.hasAlias(text))) {
        return constant;
      }
    }
    throw new IllegalArgumentException("must be one of " + Arrays.toString(constants));
  }
}
