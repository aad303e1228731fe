package io.cistern.internal.text;

import java.util.List;
import java.util.regex.Pattern;

/** Recognizes a secret by its name, or by its place in a URL or in a list of properties. */
public final class SecretSyntax {
  /** A regular expression for the last word of a secret's name. */
  public static final String NAME =
      "(?i:password\\d?|passwd|pwd|secret|token|passphrase|credentials?|(?:api|access|private|secret)_?key)";

  private static final Pattern ENDS_IN_NAME = Pattern.compile(NAME + "$");
  private static final String ASSIGNED = "[\\w.-]*?" + NAME + "\\s*=\\s*";

  /** The first group of each pattern is the secret. */
  private static final List<Pattern> PLACES =
      List.of(
          Pattern.compile("[?&]\\s*" + ASSIGNED + valueUpTo('&')),
          Pattern.compile("(?<![?&(,\\w.-])" + ASSIGNED + valueUpTo(';')),
          Pattern.compile("[(,]\\s*" + ASSIGNED + valueUpTo(')')),
          // scheme://user:password@host and scheme://password@host
          Pattern.compile("://(?:[^:/@\\s]*:)?([^\\s=]+)@"),
          Pattern.compile("://(?:[^:/@\\s]*:)?([^\\s?;]+)@"),
          Pattern.compile("://[^:/@\\s?;(\\[]*:(?!\\d+[/?;,])(.+)@"),
          // jdbc:scheme:type:user/password@host
          Pattern.compile("(?i)jdbc:\\w+:\\w+:[^/@\\s]+/(\"[^\"]+\"|(?![^@]*[;?]\\w+=)\\S+)@"));

  private SecretSyntax() {}

  /**
   * Matches a parameter's value. Only the separator that leads the parameter ends it, and a
   * following piece that has no {@code =} is taken for more of the value.
   */
  private static String valueUpTo(char separator) {
    String piece = "(?:\\\\.|[^%c\\r\\n])++".formatted(separator);
    String more = separator == ')' ? "" : "(?:%1$c++[^%1$c=\\r\\n]++(?!=))*+".formatted(separator);
    return "(\\{(?:[^}]|}})*+}|\"[^\"]*+\"|" + piece + more + ")";
  }

  /** Whether a setting or a property with this name holds a secret. */
  public static boolean isSecretName(String name) {
    return ENDS_IN_NAME.matcher(name).find();
  }

  /** Returns the secrets in a URL or in a list of properties, as they are written there. */
  public static List<String> secretsIn(String text) {
    return PLACES.stream()
        .flatMap(place -> place.matcher(text).results())
        .map(found -> found.group(1))
        .toList();
  }
}
