package io.cistern.jdbc.internal.sql;

import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Tells what the body of a routine, trigger or view may do. Bodies are full of statements that only
 * steer their flow, so this classifier lists what leaves state. SQL that a body builds as it runs
 * counts as leaving any.
 */
final class RoutineClassifier extends SqlScanner {
  /** The effects of a body that cannot be read, or that runs dynamic SQL. */
  static final int ANYTHING =
      Effect.SESSION | Effect.TEMPORARY | Effect.TRANSACTION | Effect.UNSEEN_WORK;

  /** What a body mentions beyond the names of its tables and routines. */
  static final class Mentions {
    final Set<String> variables = new HashSet<>();

    // The first part of a name such as a.b is a schema, a table or an alias.
    private final Set<String> qualifiers = new HashSet<>();
    private final Set<String> tablesAndAliases = new HashSet<>(Set.of("new", "old"));
    private final Set<String> certainSchemas = new HashSet<>();

    /** A table or an alias also stands by itself somewhere in the body, and a schema need not. */
    Stream<String> schemas() {
      return qualifiers.stream()
          .filter(
              name ->
                  certainSchemas.contains(name)
                      || !tablesAndAliases.contains(name.toLowerCase(Locale.ROOT)));
    }
  }

  private final Set<Long> settings;
  private final Mentions mentions;

  /** Whether the current statement has a list of variables that are given values. */
  private boolean hasTargets;

  private boolean followsDo;

  private RoutineClassifier(
      String body, Syntax syntax, int reading, Set<Long> settings, Mentions mentions) {
    super(body, syntax, reading);
    this.settings = settings;
    this.mentions = mentions;
  }

  /**
   * Reads a body.
   *
   * @param settings the names of the server's settings, where SET also assigns local variables
   * @param mentions is added to
   */
  static ParsedSql parse(String body, Syntax syntax, Set<Long> settings, Mentions mentions) {
    ParsedSql.Builder names = new ParsedSql.Builder();
    return names.build(
        scan(reading -> new RoutineClassifier(body, syntax, reading, settings, mentions), names));
  }

  @Override
  int variableEffect() {
    return Effect.ROUTINE_STATE;
  }

  @Override
  boolean interrupts(Token token) {
    if (position == 1 && opensBlock(head)) {
      return true;
    }
    if (depth > 0 || !lexer.isName() || lexer.isQualifiedOrCalled()) {
      return false;
    }
    return token == Token.LOOP
        || (!isSqlStatement() && (opensBlock(token) || followsCondition(token)));
  }

  private static boolean opensBlock(Token token) {
    return token == Token.BEGIN || token == Token.THEN || token == Token.DO || token == Token.LOOP;
  }

  /**
   * Whether the current statement runs to a semicolon, unlike IF, FOR or a handler's declaration.
   */
  private boolean isSqlStatement() {
    return switch (head) {
      case QUERY, INSERT, UPDATE, MERGE, DELETE, SET, CREATE, ALTER, GRANT, CALL, SIGNAL -> true;
      default -> false;
    };
  }

  /** Whether the token begins a statement in the middle of a handler's declaration or of a FOR. */
  private boolean followsCondition(Token token) {
    return switch (token) {
      case INSERT, MERGE, DELETE, CALL, EXECUTE, COMMIT, ROLLBACK, SIGNAL, CREATE, ALTER -> true;
      case UPDATE -> previous != Token.FOR;
      case SET -> previous != Token.CHARACTER;
      default -> false;
    };
  }

  @Override
  void beginStatement() {
    hasTargets = false;
    boolean mayCommit = syntax.has(Rule.BEGIN_COMMITS);
    effects |=
        switch (head) {
          case INSERT, UPDATE, MERGE, DELETE -> effectsOfChange(head);
          case CREATE, ALTER, GRANT, TRUNCATE, OTHER_WRITE -> Effect.WRITE | Effect.MAY_END;
          case COMMIT, ROLLBACK, MAINTAIN -> Effect.MAY_END | Effect.TRANSACTION;
          case START -> mayCommit ? Effect.TRANSACTION | Effect.MAY_END : 0;
          case ADMINISTER, LOCK ->
              mayCommit ? Effect.SESSION | Effect.TRANSACTION | Effect.MAY_END : 0;
          case RESET, LISTEN, USE -> Effect.SESSION;
          case EXECUTE, PREPARE -> ANYTHING;
          // A DO before anything but the action of a conflict or a rule runs an anonymous block.
          default ->
              syntax.has(Rule.TRANSACTION_BLOCKS)
                      && followsDo
                      && !lexer.text().equalsIgnoreCase("nothing")
                  ? ANYTHING
                  : 0;
        };
    followsDo = head == Token.DO;
    noteMention(head);
  }

  @Override
  void read(Token token) {
    noteMention(token);
    hasTargets |=
        depth == 0 && (token == Token.DIAGNOSTICS || (token == Token.INTO && head != Token.INSERT));
    if (head == Token.SET && depth == 0 && (position == 1 || previous == Token.COMMA)) {
      effects |= effectsOfSetting(token);
    } else if (head == Token.SET
        && position == 2
        && previous == Token.ROLE
        && token != Token.SYMBOL
        && token != Token.ASSIGN) {
      effects |= syntax.has(Rule.ROLE_OUTLASTS_RESET) ? Effect.LASTING : 0;
    } else if (head == Token.SET
        && position == 2
        && previous == Token.TRANSACTION_SCOPE
        && token == Token.SYMBOL) {
      effects |= Effect.SESSION;
    } else if (head == Token.LOAD && position == 1 && token == Token.LITERAL) {
      effects |= Effect.LASTING;
    } else if (token == Token.HOLD && previous == Token.QUERY) {
      effects |= Effect.SESSION;
    } else if (previous.changesRows() && beforePrevious != Token.FOR && token != Token.OPEN) {
      effects |= effectsOfChange(previous);
    }
    // MySQL shows a body without the escapes of its strings, which can hide what follows them.
    if (token == Token.LITERAL
        && syntax.has(Rule.BACKSLASH_ESCAPES)
        && lexer.isFollowedByLetter()) {
      effects |= ANYTHING;
    }
  }

  /** The effects of a SET whose next target begins with the token. */
  private int effectsOfSetting(Token token) {
    if (syntax.has(Rule.TRANSACTION_BLOCKS)) {
      return position > 1
          ? 0
          : token == Token.TRANSACTION_SCOPE ? Effect.TRANSACTION_MODE : Effect.SESSION;
    }
    return switch (token) {
      case VARIABLE -> Effect.ROUTINE_STATE;
      case STATEMENT -> ANYTHING;
      case SETTING_PREFIX, SESSION, TRANSACTION_SCOPE, CHARACTER, AUTOCOMMIT ->
          Effect.SESSION | Effect.MAY_END;
      default -> lexer.isName() && settings.contains(lexer.name()) ? Effect.SESSION : 0;
    };
  }

  private void noteMention(Token token) {
    if (lexer.isName() && lexer.isQualifier()) {
      mentions.qualifiers.add(lexer.text());
      boolean namesTable =
          previous == Token.FROM
              || previous == Token.CALL
              || (previous == Token.INTO && head == Token.INSERT)
              || (position == 1 && head.changesRows());
      if (namesTable && !lexer.text().matches("(?i)new|old")) {
        mentions.certainSchemas.add(lexer.text());
      }
    } else if (lexer.isName()) {
      mentions.tablesAndAliases.add(lexer.text().toLowerCase(Locale.ROOT));
    } else if (token == Token.VARIABLE) {
      String name = lexer.text();
      if (name.isEmpty()) {
        effects |= Effect.SESSION; // The name is in quotes, and is not read.
      } else {
        mentions.variables.add(name);
      }
    }
  }

  /** In a body, INTO names a variable. */
  @Override
  boolean selectsInto() {
    return false;
  }

  @Override
  boolean assignsVariable() {
    return hasTargets || super.assignsVariable();
  }

  @Override
  void endStatement() {
    effects |= lexer.isUnterminated() ? ANYTHING : 0;
  }
}
