package io.cistern.jdbc.internal.sql;

/**
 * Tells what a text of one or more statements may leave behind, in time linear in its length. It
 * knows what is harmless, so a statement that it does not know counts as changing the session.
 */
final class SqlClassifier {
  private final SqlLexer lexer;
  private final Syntax syntax;
  private int effects;

  /** Whether what looks like a statement may be the body of a procedure that is being created. */
  private boolean defines;

  /** Whether it may be part of a block, which rolls back only to handle a failure. */
  private boolean inBlock;

  // About the current statement.
  private Token head = Token.END_OF_TEXT;
  private Token previous = Token.END_OF_TEXT;
  private Token beforePrevious = Token.END_OF_TEXT;
  private int position;
  private int depth;
  private boolean updates;
  private boolean toSavepoint;

  /** Whether we are between CREATE and the kind of object. */
  private boolean inModifiers;

  /** The depth of the arguments of a {@code set_config} call that is still open, or zero. */
  private int setConfigDepth;

  private SqlClassifier(String sql, Syntax syntax, int reading) {
    lexer = new SqlLexer(sql, syntax, reading);
    this.syntax = syntax;
  }

  /** Returns the bits of {@link Effect}, under every reading that a server could give the text. */
  static int classify(String sql, Syntax syntax) {
    SqlClassifier usual = new SqlClassifier(sql, syntax, 0);
    int effects = usual.run();
    int ambiguities = usual.lexer.ambiguities();
    for (int reading = 1;
        ambiguities != 0 && reading <= (SqlLexer.OTHER_BACKSLASH | SqlLexer.SKIP_VERSIONED);
        reading++) {
      if ((reading & ~ambiguities) == 0) {
        SqlClassifier other = new SqlClassifier(sql, syntax, reading);
        int otherEffects = other.run();
        ambiguities |= other.lexer.ambiguities();
        effects |= other.lexer.isUnterminated() && !usual.lexer.isUnterminated() ? 0 : otherEffects;
      }
    }
    return effects;
  }

  private int run() {
    Token token;
    do {
      token = lexer.next();
      if (token == Token.SEMICOLON || token == Token.END_OF_TEXT) {
        endStatement();
      } else if (position > 0) {
        read(token);
      } else if (token != Token.OPEN && token != Token.SYMBOL) {
        // Skipped so far: a query's brackets, and the "{? =" of a JDBC escape.
        head = token;
        // Elsewhere a body needs a BEGIN, or is a literal.
        defines |= token == Token.CREATE && syntax == Syntax.OTHER;
        inBlock |= token == Token.BEGIN && syntax != Syntax.POSTGRESQL;
        toSavepoint = false;
        effects |= effectsOfHead();
        updates = token == Token.UPDATE || token == Token.MERGE;

        advance(token);
      }
    } while (token != Token.END_OF_TEXT);
    return effects;
  }

  private int effectsOfHead() {
    boolean postgres = syntax == Syntax.POSTGRESQL;
    boolean mysql = syntax == Syntax.MYSQL;
    return switch (head) {
      case QUERY, INSERT, UPDATE, MERGE, DELETE, COMMIT, ROLLBACK, FINISH, CREATE -> 0;
      case ALTER -> Effect.SCHEMA;
      case BEGIN, START -> openedTransaction();
      // Where a reset is cheap, pay it for whatever a procedure may do. Elsewhere it would cost a
      // connection a call.
      case CALL -> postgres || mysql ? Effect.SESSION | Effect.TRANSACTION : 0;
      case LOCK -> mysql ? Effect.SESSION : 0;
      case LOAD -> mysql ? 0 : Effect.LASTING;
      // The driver keeps the notifications that it has already received.
      case LISTEN -> Effect.LASTING;
      // The words that follow decide.
      case SET, DECLARE -> postgres ? 0 : Effect.SESSION;
      default -> Effect.SESSION;
    };
  }

  private int openedTransaction() {
    return syntax == Syntax.POSTGRESQL ? Effect.TRANSACTION : Effect.SESSION | Effect.TRANSACTION;
  }

  private void read(Token token) {
    if (position == 1) {
      effects |= effectsOfSecond(token);
    }

    if (head == Token.SET) {
      effects |= effectsInSet(token);
    }
    switch (token) {
      case NAME, LITERAL, SYMBOL, COMMA -> {}
      case TO -> toSavepoint = true;
      case BEGIN -> {
        defines |= head == Token.CREATE;
        inBlock |= syntax != Syntax.POSTGRESQL;
      }
      case OPEN -> open();
      case CLOSE -> close();
      case UPDATE, MERGE -> updates = true;
      case CHAIN ->
          effects |=
              head == Token.FINISH || head == Token.ROLLBACK || head == Token.COMMIT
                  ? openedTransaction()
                  : 0;
      // CREATE OR REPLACE: "replace" is among these words.
      case INSERT -> effects |= inModifiers ? Effect.SCHEMA : 0;
      default -> effects |= leavesState(token) ? Effect.SESSION : 0;
    }
    if (previous == Token.OPEN
        && beforePrevious == Token.RAND
        && token != Token.CLOSE
        && syntax == Syntax.H2) {
      effects |= Effect.SESSION; // It seeds the session's generator.
    }
    advance(token);
  }

  private int effectsOfSecond(Token token) {
    return switch (head) {
      case SET ->
          token == Token.ROLE && syntax == Syntax.MYSQL
              ? Effect.LASTING
              : token == Token.TRANSACTION_SCOPE ? Effect.TRANSACTION_MODE : Effect.SESSION;
      case ALTER -> token == Token.SESSION ? Effect.SESSION : 0;
      // EXECUTE IMMEDIATE, EXECUTE AS and EXEC ('…') run SQL that cannot be seen from here.
      case CALL ->
          token == Token.DYNAMIC || (token == Token.OPEN && syntax == Syntax.OTHER)
              ? Effect.SESSION
              : 0;
      default -> 0;
    };
  }

  private int effectsInSet(Token token) {
    if (position == 2 && previous == Token.TRANSACTION_SCOPE && token == Token.SYMBOL) {
      return Effect.SESSION; // A setting with a name such as local.tenant.
    }
    boolean assigned = previous == Token.AUTOCOMMIT && token != Token.COMMA;
    return assigned && !defines && syntax != Syntax.POSTGRESQL ? Effect.END : 0;
  }

  /** Whether the statement that has just been read is there to commit or roll back. */
  private boolean endsTransaction() {
    return switch (head) {
      case COMMIT -> true;
      // SQL Server names a savepoint without TO.
      case ROLLBACK -> !toSavepoint && !inBlock && (syntax != Syntax.OTHER || position <= 2);
      case FINISH -> syntax == Syntax.POSTGRESQL;
      // MySQL commits what came before. More words make a BEGIN a block.
      case BEGIN -> syntax == Syntax.MYSQL && position <= 2;
      case START -> syntax == Syntax.MYSQL;
      default -> false;
    };
  }

  private boolean leavesState(Token token) {
    return switch (token) {
      case OBSCURE, HASH_NAME, TEMPORARY_SCHEMA -> true;
      case STATEFUL_CALL -> syntax == Syntax.OTHER;
      case SETTINGS_VIEW -> updates;
      case HOLD -> head == Token.DECLARE;
      case ASSIGN -> syntax == Syntax.MYSQL || syntax == Syntax.H2;
      case AT -> assignsVariable();
      // SELECT … INTO TEMP, but not INSERT INTO a table of that name.
      case TEMPORARY -> inModifiers || (selectsInto() && syntax != Syntax.MYSQL);
      // SQL Server needs no semicolon between statements.
      case SET ->
          syntax == Syntax.OTHER
              && !updates
              && previous != Token.CHARACTER
              && previous != Token.DELETE
              && head != Token.ALTER;
      case DECLARE, USE -> syntax == Syntax.OTHER && head != Token.CREATE;
      default -> false;
    };
  }

  private boolean assignsVariable() {
    return switch (syntax) {
      case MYSQL -> previous == Token.INTO || head == Token.LOAD;
      case H2 -> previous == Token.OPEN && beforePrevious == Token.SET;
      case POSTGRESQL, OTHER -> false;
    };
  }

  private boolean selectsInto() {
    return previous == Token.INTO
        ? beforePrevious != Token.INSERT && beforePrevious != Token.MERGE
        : beforePrevious == Token.INTO
            && (previous == Token.TRANSACTION_SCOPE || previous == Token.MODIFIER);
  }

  private void open() {
    depth++;
    if (previous == Token.SET_CONFIG) {
      effects |= setConfigDepth == 0 ? 0 : Effect.SESSION;
      setConfigDepth = depth;
    } else if (previous == Token.STATEFUL_CALL) {
      effects |= Effect.SESSION;
    } else if (previous == Token.LASTING_CALL) {
      effects |= Effect.LASTING;
    }
  }

  private void close() {
    if (setConfigDepth != 0 && depth == setConfigDepth) {
      boolean local = previous == Token.TRUE && beforePrevious == Token.COMMA;
      effects |= local ? 0 : Effect.SESSION;
      setConfigDepth = 0;
    }
    depth--;
  }

  private void advance(Token token) {
    inModifiers =
        token == Token.CREATE
            || (inModifiers
                && (token == Token.MODIFIER
                    || token == Token.INSERT
                    || token == Token.TRANSACTION_SCOPE));
    beforePrevious = previous;
    previous = token;
    position++;
  }

  private void endStatement() {
    effects |= setConfigDepth == 0 ? 0 : Effect.SESSION;
    effects |= position > 0 && !defines && endsTransaction() ? Effect.END : 0;
    previous = Token.END_OF_TEXT;
    position = 0;
    depth = 0;
    setConfigDepth = 0;
  }
}
