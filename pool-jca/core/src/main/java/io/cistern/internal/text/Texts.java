package io.cistern.internal.text;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Reads text from outside from a file, and shows such text safely in a message. */
public final class Texts {
  private static final int LONGEST_SHOWN = 200;
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");

  private Texts() {}

  /** Quotes text for a message, so that the text cannot forge a log line or flood the log. */
  public static String quote(String text) {
    String shown = text.length() > LONGEST_SHOWN ? text.substring(0, LONGEST_SHOWN) + "..." : text;
    return '"' + UNPRINTABLE.matcher(shown).replaceAll("?") + '"';
  }

  /** Returns the words by which messages name a pool. */
  public static String nameOf(String poolName) {
    return "Pool \"" + poolName + '"';
  }

  /** Returns the words by which messages name a key of a pool. */
  public static String nameOf(String poolName, String key) {
    return nameOf(poolName) + ", key " + quote(key);
  }

  public static boolean isPrintable(String text) {
    return !UNPRINTABLE.matcher(text).find();
  }

  /** Reads a UTF-8 file that a setting names, without the byte order mark that editors add. */
  public static String readFile(String setting, String path) {
    try {
      return Files.readString(Path.of(path)).replaceFirst("^\uFEFF", "");
    } catch (IOException e) {
      throw new IllegalArgumentException(
          setting + " " + quote(path) + " cannot be read as UTF-8 text: " + e, e);
    }
  }
}
