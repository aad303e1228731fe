package modular;

import io.cistern.Credentials;
import io.cistern.CredentialsProvider;

/** A class of the application that the pool makes by its name. */
public final class Login implements CredentialsProvider {
  static volatile Credentials login;

  @Override
  public Credentials credentials(String key) {
    return login;
  }
}
