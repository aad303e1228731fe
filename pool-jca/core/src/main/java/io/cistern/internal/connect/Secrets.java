package io.cistern.internal.connect;

import io.cistern.Endpoint;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.text.SecretSyntax;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Masks a pool's secrets in text and in exceptions: those in its settings, and every password that
 * it has used lately. The monitor guards the recent ones.
 *
 * <p>A secret is masked wherever it stands, unless it is also a word that the reader expects to
 * see, such as the user's name or the URL's scheme. A mask over that word would give the secret
 * away, so such a secret is masked only where the text presents a password.
 */
public final class Secrets {
  private static final String MASK = "***";
  private static final int REMEMBERED = 256;

  /** A secret that may be part of another word is masked only where it is a whole word. */
  private static final Pattern WORD_LIKE = Pattern.compile("(?s).{1,5}|\\p{L}{1,11}|\\d{1,8}");

  private static final Pattern PIECE = Pattern.compile("[^:/,@&;?=]{4,}");

  /** Weak passwords that are also words of ordinary error messages. */
  private static final Set<String> MESSAGE_WORDS =
      Set.of(
          "access",
          "cluster",
          "connect",
          "connection",
          "database",
          "default",
          "key",
          "localhost",
          "login",
          "master",
          "password",
          "pool",
          "secret",
          "sentinel",
          "server",
          "user",
          "username");

  /** The parts of a URL that are neither its scheme nor its hosts and database. */
  private static final Pattern LOGIN_AND_PARAMETERS =
      Pattern.compile("(?s)(?:(?<=://)|[^:/]*/(?!/))[^?;]*@|[?;(].*");

  /** What a text puts right before a password: a password's name, or AUTH and a user's name. */
  private static final String LEAD_IN =
      "(?:" + SecretSyntax.NAME + "|\\bAUTH(?:\\W{1,4}\\w+)?)\\W{1,4}";

  private final String ownPublicText;
  private final Map<String, Secret> recent = new LinkedHashMap<>();
  private final List<Secret> configured;

  public Secrets(PoolSettings settings) {
    Endpoint own = new Endpoint(settings.url(), settings.username(), settings.password());
    ownPublicText = settings.poolName() + " " + publicTextOf(own);
    addAllOf(own);
    settings
        .driverProperties()
        .forEach(
            (name, value) -> {
              if (SecretSyntax.isSecretName(name)) {
                add(value);
              }
              addAllOf(new Endpoint(value, null, null));
            });
    configured = List.copyOf(recent.values());
  }

  public void add(@Nullable String secret) {
    add(secret, ownPublicText);
  }

  /** Adds an endpoint's password, and any secrets in its URL. */
  public void addAllOf(Endpoint endpoint) {
    String publicText = ownPublicText + " " + publicTextOf(endpoint);
    add(endpoint.password(), publicText);
    for (String written : SecretSyntax.secretsIn(Objects.toString(endpoint.url(), ""))) {
      add(written, publicText);
      // A driver that splits the URL at one of the secret's characters quotes a piece in its error.
      PIECE.matcher(written).results().forEach(piece -> add(piece.group(), publicText));
      String escaped = written.replaceAll("%(?!\\p{XDigit}{2})", "%25");
      add(URLDecoder.decode(escaped, StandardCharsets.UTF_8), publicText);
    }
  }

  private synchronized void add(@Nullable String text, String publicText) {
    if (text == null || text.isEmpty()) {
      return;
    }
    String lowerCase = text.toLowerCase(Locale.ROOT);
    Secret earlier = recent.remove(text);
    boolean expected =
        (earlier != null && earlier.expected())
            || publicText.contains(text)
            || MESSAGE_WORDS.contains(lowerCase);
    recent.put(text, new Secret(text, expected));
    if (recent.size() > REMEMBERED) {
      recent.remove(recent.keySet().iterator().next());
    }
  }

  /** Returns the user's name, and the URL's scheme, hosts and database. */
  private static String publicTextOf(Endpoint endpoint) {
    String url = Objects.toString(endpoint.url(), "");
    for (String secret : SecretSyntax.secretsIn(url)) {
      url = url.replace(secret + "@", "@").replace("=" + secret, "=");
    }
    boolean isUrl = url.matches("(?s)[\\w+-]+:.*");
    return Objects.toString(endpoint.username(), "")
        + " "
        + (isUrl ? LOGIN_AND_PARAMETERS.matcher(url).replaceAll(" ") : "");
  }

  public String mask(String text) {
    String masked = text;
    for (Secret secret : longestFirst()) {
      masked = secret.maskIn(masked);
    }
    return masked;
  }

  /** Returns the failure itself if it shows no secret, and otherwise a copy that does not. */
  public Throwable mask(Throwable failure) {
    return mask(failure, Collections.newSetFromMap(new IdentityHashMap<>()));
  }

  private Throwable mask(Throwable failure, Set<Throwable> seen) {
    String text = maskedText(failure);
    if (!seen.add(failure)) {
      return new Exception(text);
    }
    Throwable cause = failure.getCause();
    Throwable maskedCause = cause == null ? null : mask(cause, seen);
    if (maskedCause == cause
        && text.equals(failure.toString())
        && Arrays.stream(failure.getSuppressed()).allMatch(other -> mask(other, seen) == other)) {
      return failure;
    }
    Throwable copy = new MaskedException(text, maskedCause);
    copy.setStackTrace(failure.getStackTrace());
    return copy;
  }

  /** The name of the failure's class is no secret, whatever it contains. */
  private String maskedText(Throwable failure) {
    String text = failure.toString();
    String type = failure.getClass().getName();
    return text.startsWith(type) ? type + mask(text.substring(type.length())) : mask(text);
  }

  private synchronized List<Secret> longestFirst() {
    return Stream.concat(
            configured.stream().filter(secret -> !recent.containsKey(secret.text())),
            recent.values().stream())
        .sorted(Comparator.comparingInt((Secret secret) -> secret.text().length()).reversed())
        .toList();
  }

  /** A secret is expected if readers also know it as a harmless word. */
  private record Secret(String text, boolean expected) {
    String maskIn(String message) {
      if (!message.contains(text)) {
        return message;
      }
      String quoted = Pattern.quote(text);
      if (expected) {
        return message
            .replaceAll("(" + LEAD_IN + ")" + quoted + "(?!\\w)", "$1" + MASK)
            .replaceAll("(?<=[:/])" + quoted + "(?=@)", MASK);
      }
      // A word between dots is part of the name of a class or a host.
      return WORD_LIKE.matcher(text).matches()
          ? message.replaceAll("(?<!\\w|\\w\\.)" + quoted + "(?!\\w|\\.\\w)", MASK)
          : message.replace(text, MASK);
    }
  }
}
