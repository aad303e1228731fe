package io.cistern.jdbc.internal.sql;

import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Walks through SQL in one pass, and finds what may stand anywhere in a statement: calls,
 * variables, temporary tables and names. A subclass says where statements begin and what each kind
 * does.
 */
abstract class SqlScanner {
  /** Only among a statement's first words does the exact position matter. */
  private static final int FIRST_WORDS = 3;

  final SqlLexer lexer;
  final Syntax syntax;
  int effects;

  // These describe the current statement.
  Token head = Token.END_OF_TEXT;
  Token previous = Token.END_OF_TEXT;
  Token beforePrevious = Token.END_OF_TEXT;
  int position;
  int depth;
  boolean updates;

  private ParsedSql.@Nullable Builder names;
  private boolean followsName;
  private boolean pastTargets;

  /** Whether the last stateful call was to Oracle's package for locks. */
  private boolean inLockPackage;

  /** Whether the scanner is between CREATE and the kind of object. */
  private boolean inModifiers;

  /** The depth of the arguments of a {@code set_config} call that is still open, or zero. */
  private int setConfigDepth;

  SqlScanner(String sql, Syntax syntax, int reading) {
    lexer = new SqlLexer(sql, syntax, reading);
    this.syntax = syntax;
  }

  /** Called when {@link #head} is the first word of a new statement. */
  abstract void beginStatement();

  /** Called for each further token of the statement. */
  abstract void read(Token token);

  abstract void endStatement();

  /**
   * Whether the token is not a part of the current statement, though no semicolon came before it.
   */
  abstract boolean interrupts(Token token);

  /** The effect of setting a user variable or of taking a lock for the session. */
  abstract int variableEffect();

  /** Reads a text in every way that a server could, and returns the sum of the effects. */
  static int scan(IntFunction<SqlScanner> forReading, ParsedSql.@Nullable Builder names) {
    SqlScanner usual = forReading.apply(0);
    int effects = usual.run(names);
    int ambiguities = usual.lexer.ambiguities();
    for (int reading = 1;
        ambiguities != 0 && reading <= (SqlLexer.OTHER_BACKSLASH | SqlLexer.SKIP_VERSIONED);
        reading++) {
      if ((reading & ~ambiguities) == 0) {
        SqlScanner other = forReading.apply(reading);
        int otherEffects = other.run(names);
        ambiguities |= other.lexer.ambiguities();
        effects |= other.lexer.isUnterminated() && !usual.lexer.isUnterminated() ? 0 : otherEffects;
      }
    }
    return effects;
  }

  private int run(ParsedSql.@Nullable Builder names) {
    this.names = names;
    Token token;
    do {
      token = lexer.next();

      boolean ends = token == Token.SEMICOLON || token == Token.END_OF_TEXT;
      if (position > 0 && (ends || interrupts(token))) {
        finishStatement();
      }
      if (position > 0) {
        read(token);
        readAnywhere(token);
        advance(token);
        if (token == Token.COMMA && isAmongValues()) {
          depth += lexer.skipValues();
        }
      } else if (!ends && token != Token.OPEN && token != Token.SYMBOL) {
        // A query's brackets and the "{? =" of a JDBC escape come before the first word.
        head = token;
        updates = token == Token.UPDATE || token == Token.MERGE;
        beginStatement();
        readAnywhere(token);
        advance(token);
      }
    } while (token != Token.END_OF_TEXT);
    return effectsOfText();
  }

  /**
   * Whether the values that follow can make no difference. They are most of a long text, and
   * reading each as a token would take several times as long.
   */
  private boolean isAmongValues() {
    return (beforePrevious == Token.SYMBOL
            || beforePrevious == Token.LITERAL
            || beforePrevious == Token.CLOSE)
        && position > FIRST_WORDS
        && setConfigDepth == 0
        && (head == Token.QUERY || names == null || pastTargets)
        && ignoresValues();
  }

  /**
   * Whether {@link #read} and {@link #interrupts} need not see this statement's lists of values.
   */
  boolean ignoresValues() {
    return false;
  }

  /** Returns the sum, once the whole text has been read. */
  int effectsOfText() {
    return effects;
  }

  private void readAnywhere(Token token) {
    if (names != null) {
      noteName(names, token);
    }
    switch (token) {
      // A lock that DBMS_LOCK.REQUEST takes may outlive the transaction, and no view shows it.
      case NAME ->
          effects |=
              beforePrevious == Token.STATEFUL_CALL && namesLockRequest() ? Effect.LASTING : 0;
      case LITERAL, SYMBOL, COMMA, QUERY -> {}
      case OPEN -> open();
      case CLOSE -> close();
      case UPDATE, MERGE -> updates = true;
      // The word "replace" of CREATE OR REPLACE has this token.
      case INSERT -> effects |= inModifiers ? Effect.SCHEMA : 0;
      default -> effects |= effectsOfWord(token);
    }
    if (head == Token.CALL && position > 0 && depth == 0 && lexer.isName()) {
      noteCall(); // A procedure's name needs no brackets.
    }
    if (previous == Token.OPEN && token != Token.CLOSE) {
      effects |=
          beforePrevious == Token.SEEDED_RANDOM
              ? Effect.SESSION
              : beforePrevious == Token.LAST_ID ? Effect.GENERATES_ID : 0;
    }
  }

  private boolean namesLockRequest() {
    return inLockPackage && previous == Token.SYMBOL && lexer.text().equalsIgnoreCase("request");
  }

  private void noteName(ParsedSql.Builder found, Token token) {
    pastTargets |= position > 0 && depth == 0 && endsTargets(token);
    // After AS, a name in a query is an alias or a type.
    if (lexer.isName() && (previous != Token.AS || depth > 0 || head != Token.QUERY)) {
      long name = lexer.name();
      found.names.add(name);
      if (!pastTargets) {
        found.targets.add(name);
      }
    }
  }

  /** Whether the statement has named all the tables that it writes to. */
  boolean endsTargets(Token token) {
    return switch (head) {
      case INSERT ->
          previous != Token.INSERT
              && (token == Token.OPEN
                  || token == Token.SET
                  || (token == Token.QUERY && previous != Token.INTO && previous != Token.SYMBOL));
      case UPDATE -> token == Token.SET;
      case DELETE -> token == Token.WHERE;
      default -> false;
    };
  }

  private int effectsOfWord(Token token) {
    boolean unknownGrammar = syntax.has(Rule.UNKNOWN_GRAMMAR);
    return switch (token) {
      case OBSCURE -> Effect.SESSION | Effect.UNSEEN_WORK;
      case HASH_NAME, TEMPORARY_SCHEMA -> Effect.SESSION | Effect.TEMPORARY;
      // SELECT … INTO TEMP makes a table, and INSERT INTO a table of that name does not.
      case TEMPORARY ->
          inModifiers || (selectsInto() && !syntax.has(Rule.USER_VARIABLES))
              ? Effect.SESSION | Effect.TEMPORARY
              : 0;
      case STATEFUL_CALL -> {
        inLockPackage = lexer.text().equalsIgnoreCase("dbms_lock");
        yield unknownGrammar || callsNeedNoBrackets() ? Effect.SESSION : 0;
      }
      case LASTING_CALL -> callsNeedNoBrackets() ? Effect.LASTING : 0;
      case SETTINGS_VIEW -> updates ? Effect.SESSION : 0;
      case VARIABLE -> assignsVariable() ? variableEffect() : 0;
      case ASSIGN ->
          previous == Token.VARIABLE || beforePrevious == Token.VARIABLE ? variableEffect() : 0;
      case LOCK -> position == 0 && syntax.has(Rule.TRANSACTION_BLOCKS) ? Effect.LOCKS : 0;
      case TRANSACTION_LOCK -> Effect.LOCKS;
      case ROW_COUNTING -> Effect.COUNTS_ROWS;
      case NEXT_VALUE -> Effect.GENERATES_ID;
      case LAST_VALUE -> readsSequence();
      case VALUE ->
          previous == Token.NEXT
              ? Effect.GENERATES_ID
              : previous == Token.PREVIOUS ? readsSequence() : 0;
      case LAST_ID -> Effect.READS_ID;
      case LAST_ID_SETTING ->
          previous == Token.SETTING_PREFIX || beforePrevious == Token.SESSION ? Effect.READS_ID : 0;
      case LAST_STATEMENT ->
          head == Token.SHOW || previous == Token.SETTING_PREFIX || lexer.isQualifiedOrCalled()
              ? Effect.READS_DIAGNOSTICS
              : 0;
      default -> 0;
    };
  }

  /** A package's name and an EXEC have no bracket after the name. */
  private boolean callsNeedNoBrackets() {
    return syntax.has(Rule.TRANSACT_SQL) || syntax.has(Rule.ONE_STATEMENT);
  }

  private int readsSequence() {
    return syntax.has(Rule.SEQUENCE_VALUES_NEED_RESET) ? Effect.READS_SEQUENCE : Effect.READS_ID;
  }

  /** Whether a variable at this place is given a value. */
  boolean assignsVariable() {
    return previous == Token.INTO
        || head == Token.LOAD
        || head == Token.CALL
        || (previous == Token.OPEN && beforePrevious == Token.SET);
  }

  /** Whether the last words are the INTO of a query that makes a table. */
  boolean selectsInto() {
    return previous == Token.INTO
        ? beforePrevious != Token.INSERT && beforePrevious != Token.MERGE
        : beforePrevious == Token.INTO
            && (previous == Token.TRANSACTION_SCOPE || previous == Token.MODIFIER);
  }

  private void open() {
    depth++;
    switch (previous) {
      case SET_CONFIG -> {
        effects |= setConfigDepth == 0 ? 0 : Effect.SESSION;
        setConfigDepth = depth;
      }
      case LOCKING_CALL -> effects |= variableEffect();
      case STATEFUL_CALL -> effects |= Effect.SESSION | Effect.MAY_READ_ID;
      case LASTING_CALL -> effects |= Effect.LASTING;
      case WRITING_CALL -> effects |= Effect.WRITE | Effect.UNCOUNTED_WRITE;
      default -> {
        // After these two words, the name before a list of columns is a table's.
        if (followsName
            && !previous.isNamedByDialect()
            && beforePrevious != Token.INTO
            && beforePrevious != Token.AS) {
          noteCall();
        }
      }
    }
  }

  final void noteCall() {
    long name = lexer.name();
    if (head == Token.CALL || !Names.isBuiltIn(name)) {
      effects |= Effect.UNKNOWN_CALL;
      if (names != null) {
        names.calls.add(name);
      }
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
            || (token == Token.DECLARE && syntax.has(Rule.ONE_STATEMENT) && position == 0)
            || (inModifiers
                && (token == Token.MODIFIER
                    || token == Token.INSERT
                    || token == Token.TRANSACTION_SCOPE));
    followsName = lexer.isName();
    beforePrevious = previous;
    previous = token;
    position++;
  }

  private void finishStatement() {
    effects |= setConfigDepth == 0 ? 0 : Effect.SESSION;
    endStatement();
    previous = Token.END_OF_TEXT;
    beforePrevious = Token.END_OF_TEXT;
    pastTargets = false;
    position = 0;
    depth = 0;
    setConfigDepth = 0;
  }

  /** The effects of INSERT, UPDATE, MERGE or DELETE. */
  static int effectsOfChange(Token verb) {
    return verb == Token.INSERT || verb == Token.MERGE
        ? Effect.WRITE | Effect.GENERATES_ID
        : Effect.WRITE;
  }
}
