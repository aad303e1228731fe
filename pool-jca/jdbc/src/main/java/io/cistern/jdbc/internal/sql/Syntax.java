package io.cistern.jdbc.internal.sql;

/** The families of SQL whose comments, quotes and session commands differ. */
public enum Syntax {
  POSTGRESQL,
  MYSQL,
  H2,
  OTHER
}
