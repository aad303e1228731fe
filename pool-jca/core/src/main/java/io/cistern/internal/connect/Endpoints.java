package io.cistern.internal.connect;

import static io.cistern.internal.settings.PoolSettings.KEY_PLACEHOLDER;
import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.cistern.Credentials;
import io.cistern.CredentialsProvider;
import io.cistern.Endpoint;
import io.cistern.KeyResolver;
import io.cistern.KeyScope;
import io.cistern.SettingsException;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.text.Texts;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Gives the URL and the login for a new connection, reading files and asking providers each time.
 */
public final class Endpoints {
  /** Matches a key that has no separator of any driver's URL, and cannot lead up a path. */
  private static final Pattern SAFE_IN_URL =
      Pattern.compile("(?!.*\\.\\.)[A-Za-z0-9_][A-Za-z0-9_.-]*");

  private static final Pattern LOGIN_IN_URL = Pattern.compile("(?i)[?&;:]user(name)?=|[^:]@");

  private final PoolSettings settings;
  private final Secrets secrets;
  private final boolean needsKey;
  private final @Nullable URLClassLoader extensions;
  private final @Nullable KeyResolver resolver;
  private final @Nullable CredentialsProvider provider;

  /**
   * Loads the classes and tries the files that the settings name.
   *
   * @throws SettingsException if a class or a file cannot be used
   */
  public Endpoints(PoolSettings settings, ClassLoader loader) {
    this.settings = settings;
    secrets = new Secrets(settings);
    needsKey = settings.needsKey();
    String path = settings.extensionPath();
    extensions = path == null ? null : openExtensions(path);
    try {
      UserClasses classes =
          new UserClasses(settings.poolName(), extensions != null ? extensions : loader);
      String resolverClass = settings.keyResolver();
      resolver =
          resolverClass == null
              ? null
              : classes.instantiate("keyResolver", resolverClass, KeyResolver.class);
      String providerClass = settings.credentialsProvider();
      provider =
          providerClass == null
              ? null
              : classes.instantiate(
                  "credentialsProvider", providerClass, CredentialsProvider.class);
      tryLoginFiles();
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private Endpoints(Endpoints former, PoolSettings settings) {
    this.settings = settings;
    secrets = former.secrets;
    needsKey = former.needsKey;
    extensions = null;
    resolver = former.resolver;
    provider = former.provider;
  }

  /**
   * Returns the endpoints under another URL or login. They share this instance's secrets and
   * extensions, and need no closing.
   *
   * @throws SettingsException if the pool's keys would not be valid there, or a file cannot be used
   */
  public Endpoints with(PoolSettings changed) {
    secrets.addAllOf(new Endpoint(changed.url(), changed.username(), changed.password()));
    if (changed.needsKey() != needsKey || hasKeyInUrl(changed) != hasKeyInUrl(settings)) {
      throw new SettingsException(
          settings.poolName(), "{key} cannot be added or removed while the pool runs");
    }
    Endpoints moved = new Endpoints(this, changed);
    moved.tryLoginFiles();
    return moved;
  }

  private static boolean hasKeyInUrl(PoolSettings settings) {
    String url = settings.url();
    return url != null && url.contains(KEY_PLACEHOLDER);
  }

  private URLClassLoader openExtensions(String path) {
    URL[] jars = Jars.urls(Jars.list(settings.poolName(), "extensionPath", path));
    return Jars.withoutCallers(
        () -> new URLClassLoader("cistern-extensions", jars, Endpoints.class.getClassLoader()));
  }

  private void tryLoginFiles() {
    try {
      Credentials login = configuredLogin();
      secrets.addAllOf(new Endpoint(null, login.username(), login.password()));
    } catch (IllegalArgumentException e) {
      throw new SettingsException(
          settings.poolName(), String.valueOf(e.getMessage()), e.getCause());
    }
  }

  /** Closes the jars of {@code extensionPath}. Call it when the pool has closed. */
  public void close() {
    if (extensions != null) {
      try {
        extensions.close();
      } catch (IOException e) {
        LOG.log(
            Level.WARNING, Texts.nameOf(settings.poolName()) + " cannot close extensionPath", e);
      }
    }
  }

  public Secrets secrets() {
    return secrets;
  }

  /** Whether the pool cannot connect without a tenant. */
  public boolean needsKey() {
    return needsKey;
  }

  /** Whether the settings name a login. If they do not, each caller may be meant to bring one. */
  public boolean hasOwnLogin() {
    return settings.username() != null
        || settings.usernameFile() != null
        || provider != null
        || LOGIN_IN_URL.matcher(String.valueOf(settings.url())).find();
  }

  /**
   * Returns the tenant for a call that names none: the key of the current {@link KeyScope}, or null
   * if the pool has no tenants.
   *
   * @throws IllegalStateException if a tenant is needed and no scope is open
   */
  public @Nullable String currentKey() {
    if (!needsKey) {
      return null;
    }
    String key = KeyScope.currentKey();
    if (key == null) {
      throw new IllegalStateException(
          Texts.nameOf(settings.poolName()) + " needs a key: call forKey(key), or open a KeyScope");
    }
    return key;
  }

  /**
   * Checks that a text from outside can be a tenant of this pool.
   *
   * @throws IllegalArgumentException if the text is not a valid key
   */
  public void checkKey(String key) {
    if (!needsKey) {
      throw refuse(
          key, "the pool has no tenants. Put {key} in url or username, or set keyResolver");
    } else if (key.isEmpty() || key.length() > settings.maxKeyLength()) {
      throw refuse(key, "a key has 1 to " + settings.maxKeyLength() + " characters (maxKeyLength)");
    } else if (!Texts.isPrintable(key)) {
      throw refuse(key, "a key has no control characters");
    } else if (hasKeyInUrl(settings) && !SAFE_IN_URL.matcher(key).matches()) {
      throw refuse(
          key,
          "a key that goes into the URL has only ASCII letters, digits, '_', and after its first character '-' and single dots");
    }
  }

  /** Returns where a tenant connects now; a null key means the pool itself. This may do I/O. */
  public Endpoint resolve(@Nullable String key) throws Exception {
    Credentials login = configuredLogin();
    Endpoint endpoint =
        new Endpoint(fill(settings.url(), key), fill(login.username(), key), login.password());
    if (provider != null) {
      Credentials provided =
          requireNonNull(provider.credentials(key), "the credentialsProvider returned null");
      endpoint = overlay(endpoint, new Endpoint(null, provided.username(), provided.password()));
    }
    if (resolver != null && key != null) {
      Endpoint resolved = resolver.resolve(key);
      if (resolved == null) {
        throw new UnknownKeyException(key);
      }
      endpoint = overlay(endpoint, resolved);
    }
    secrets.addAllOf(endpoint);
    return endpoint;
  }

  /** Returns the keys that the resolver knows. This may do I/O. */
  public Collection<String> knownKeys() throws Exception {
    return resolver == null ? List.of() : resolver.knownKeys();
  }

  private Credentials configuredLogin() {
    String usernameFile = settings.usernameFile();
    String passwordFile = settings.passwordFile();
    return new Credentials(
        usernameFile == null
            ? settings.username()
            : Texts.readFile("usernameFile", usernameFile).strip(),
        passwordFile == null
            ? settings.password()
            : Texts.readFile("passwordFile", passwordFile).strip());
  }

  private static @Nullable String fill(@Nullable String template, @Nullable String key) {
    return template == null || key == null ? template : template.replace(KEY_PLACEHOLDER, key);
  }

  private static Endpoint overlay(Endpoint base, Endpoint top) {
    return new Endpoint(
        top.url() != null ? top.url() : base.url(),
        top.username() != null ? top.username() : base.username(),
        top.password() != null ? top.password() : base.password());
  }

  private IllegalArgumentException refuse(String key, String rule) {
    return new IllegalArgumentException(
        Texts.nameOf(settings.poolName()) + " refuses key " + Texts.quote(key) + ": " + rule);
  }
}
