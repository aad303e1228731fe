package io.cistern.servers;

import io.cistern.KeyScope;
import org.eclipse.persistence.sessions.SessionEvent;
import org.eclipse.persistence.sessions.SessionEventAdapter;

/** Names a tenant for the one connection that GlassFish has EclipseLink open at deployment. */
public class LoginScope extends SessionEventAdapter {
  private KeyScope scope;

  @Override
  public void preLogin(SessionEvent event) {
    scope = KeyScope.open("acme");
  }

  @Override
  public void postLogin(SessionEvent event) {
    scope.close();
  }
}
