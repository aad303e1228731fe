package io.cistern.jdbc.internal.sql;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a database's routines, triggers, views and policies may do, by the name through which a
 * statement reaches them. Schemas are not told apart, so all objects of one name count as one.
 * Immutable.
 */
public final class StoredCode {
  /** The name of code that any statement may reach, such as an operator's function. */
  public static final String ANY_NAME = "";

  private static final long ANY = Names.hash(ANY_NAME);
  private static final int STATE = Effect.SESSION | Effect.LASTING | Effect.ROUTINE_STATE;

  /** The effects that pass from a body to the statement that runs it. */
  private static final int INHERITED =
      STATE
          | Effect.TEMPORARY
          | Effect.TRANSACTION
          | Effect.TRANSACTION_MODE
          | Effect.UNSEEN_WORK
          | Effect.LOCKS
          | Effect.READS_ID
          | Effect.READS_SEQUENCE;

  /** The effects of the code that runs when a statement mentions a name. */
  private final Map<Long, Integer> onUse = new HashMap<>();

  /** The effects of the code that runs when a statement that writes mentions a name. */
  private final Map<Long, Integer> onWrite = new HashMap<>();

  private final Set<Long> routines = new HashSet<>();
  private final Set<String> variables = new TreeSet<>();
  private final Set<String> temporaryTables = new TreeSet<>();

  /** What a statement's call of a name that is not listed does. Zero if it can be no routine. */
  private final int unlistedCall;

  private final int ofDefinition;

  private StoredCode(Builder builder) {
    unlistedCall = builder.cannotListRoutines ? builder.forCaller(RoutineClassifier.ANYTHING) : 0;
    ofDefinition = builder.isOfCatalog ? builder.forCaller(Effect.SESSION) : 0;
    routines.addAll(builder.routines);
    variables.addAll(builder.variables);
    temporaryTables.addAll(builder.temporaryTables);
    // Effects only grow, so this ends when each has reached all of its callers.
    boolean grew = true;
    while (grew) {
      grew = false;
      for (Body body : builder.bodies) {
        grew |= spread(body);
      }
    }
  }

  /** The user variables that the bodies mention. */
  public Set<String> variables() {
    return variables;
  }

  /** The tables that hold each session's own rows, by their full and quoted names. */
  public Set<String> temporaryTables() {
    return temporaryTables;
  }

  /**
   * Returns a statement's effects together with those of the code that it reaches.
   *
   * @param isBuiltIn tells whether a name that is not listed here is known to be no routine
   */
  public int effectsOf(ParsedSql sql, LongPredicate isBuiltIn) {
    int effects = sql.effects & ~Effect.UNKNOWN_CALL;
    for (long call : sql.calls) {
      if (!routines.contains(call)) {
        effects |=
            unlistedCall != 0
                ? unlistedCall
                : isBuiltIn.test(call) ? 0 : Effect.UNKNOWN_CALL | Effect.UNSEEN_WORK;
      }
    }
    effects |= reach(onUse, sql.names) | onUse.getOrDefault(ANY, 0);
    if ((sql.effects & Effect.WRITE) != 0) {
      effects |= reach(onWrite, sql.targets) | onWrite.getOrDefault(ANY, 0);
    }
    // Code that a borrower defines may be gone again by the time that the catalog is read.
    effects |= (sql.effects & Effect.DEFINITION) != 0 ? ofDefinition : 0;
    // Of all stored code, only a procedure can begin or end a transaction.
    int ofProcedures =
        (sql.effects & Effect.PROCEDURE) != 0 ? 0 : Effect.TRANSACTION | Effect.MAY_END;
    return (sql.effects & ofProcedures) | (effects & ~ofProcedures);
  }

  /** Whether even a statement that names nothing may leave state. */
  public boolean reachesEveryStatement() {
    return (onUse.getOrDefault(ANY, 0) & STATE) != 0;
  }

  /** The effects of a write to a table that is not known. */
  public int effectsOfAnyWrite() {
    return onWrite.values().stream()
            .reduce(Effect.WRITE | Effect.GENERATES_ID, (all, one) -> all | one)
        & ~(Effect.TRANSACTION | Effect.MAY_END);
  }

  /** Whether a session that was clean by the older reading may have state by this one. */
  public boolean leavesMoreStateThan(StoredCode older) {
    return hasMore(onUse, older.onUse)
        || hasMore(onWrite, older.onWrite)
        || (unlistedCall & ~older.unlistedCall) != 0
        || !older.temporaryTables.containsAll(temporaryTables)
        || !variables.equals(older.variables);
  }

  private static boolean hasMore(Map<Long, Integer> now, Map<Long, Integer> before) {
    return now.entrySet().stream()
        .anyMatch(
            entry -> (entry.getValue() & STATE & ~before.getOrDefault(entry.getKey(), 0)) != 0);
  }

  private boolean spread(Body body) {
    int ofWrites = reach(onWrite, body.sql.targets);
    int effects = body.effects | reach(onUse, body.sql.names);

    if (body.needsWrite) {
      return add(onWrite, body.name, effects | ofWrites);
    }
    // A write to a view is a write to its tables.
    boolean grew = add(onWrite, body.name, ofWrites);
    int ofOwnWrites =
        (body.effects & Effect.WRITE) != 0 ? ofWrites | onWrite.getOrDefault(ANY, 0) : 0;
    return add(onUse, body.name, effects | ofOwnWrites) || grew;
  }

  private static int reach(Map<Long, Integer> byName, long[] names) {
    int effects = 0;
    if (!byName.isEmpty()) {
      for (long name : names) {
        effects |= byName.getOrDefault(name, 0);
      }
    }
    return effects;
  }

  private static boolean add(Map<Long, Integer> byName, long name, int effects) {
    int known = byName.getOrDefault(name, 0);
    if ((effects & ~known) == 0) {
      return false;
    }
    byName.put(name, known | effects);
    return true;
  }

  private static final class Body {
    final long name;
    final boolean needsWrite;
    final ParsedSql sql;
    final int effects;

    Body(long name, boolean needsWrite, ParsedSql sql, int effects) {
      this.name = name;
      this.needsWrite = needsWrite;
      this.sql = sql;
      this.effects = effects;
    }
  }

  /** Takes the definitions as a dialect reads them. A null body is one that cannot be read. */
  public static final class Builder {
    private final Syntax syntax;
    private final Set<Long> settings = new HashSet<>();
    private final List<Body> bodies = new ArrayList<>();
    private final Set<Long> routines = new HashSet<>();
    private final Set<String> variables = new HashSet<>();
    private final Set<String> temporaryTables = new HashSet<>();
    private final boolean isOfCatalog;
    private Predicate<String> isVisible = schema -> true;
    private boolean cannotListRoutines;

    /**
     * Starts with no code.
     *
     * @param isOfCatalog false if the pool does not look into this database's stored code
     */
    public Builder(Syntax syntax, boolean isOfCatalog) {
      this.syntax = syntax;
      this.isOfCatalog = isOfCatalog;
    }

    /**
     * Names the server's settings, where a routine's SET also assigns its own variables. Call it
     * first.
     */
    public void settings(Collection<String> names) {
      names.forEach(name -> settings.add(Names.hash(name)));
    }

    public void routine(String name, @Nullable String body) {
      routines.add(Names.hash(name));
      onUse(name, body);
    }

    /** Adds code that runs when a statement mentions the name, as a view's or a policy's does. */
    public void onUse(String name, @Nullable String body) {
      add(name, false, body);
    }

    /** Adds code that runs when a table is written to, as a trigger or a default does. */
    public void onWrite(String table, @Nullable String body) {
      add(table, true, body);
    }

    /** Adds a table that all sessions know, and in which each keeps its own rows over commits. */
    public void temporaryTable(String name, String fullName) {
      temporaryTables.add(fullName);
      onWrite(name, null);
    }

    /** Notes that the server has routines, and no way to list them. */
    public void cannotListRoutines() {
      cannotListRoutines = true;
    }

    /**
     * Says of which schemas the pool's user sees all the code. A body that names any other may do
     * anything. Call it before adding bodies.
     */
    public void visibleSchemas(Predicate<String> isVisible) {
      this.isVisible = isVisible;
    }

    /**
     * Notes that the tables which a statement of the pool's set-up creates hold a session's own
     * rows.
     */
    public void temporaryTablesOf(String statement) {
      SqlLexer lexer = new SqlLexer(statement, syntax, 0);
      for (Token token = lexer.next();
          token != Token.END_OF_TEXT && token != Token.OPEN && token != Token.AS;
          token = lexer.next()) {
        if (lexer.isName() && token != Token.QUERY && !Names.isBuiltIn(lexer.name())) {
          bodies.add(new Body(lexer.name(), true, ParsedSql.EMPTY, Effect.SESSION));
        }
      }
    }

    public StoredCode build() {
      return new StoredCode(this);
    }

    private void add(String name, boolean needsWrite, @Nullable String body) {
      RoutineClassifier.Mentions mentions = new RoutineClassifier.Mentions();
      ParsedSql sql =
          body == null
              ? ParsedSql.EMPTY
              : syntax.has(Rule.ONE_STATEMENT)
                  ? BlockClassifier.parseDefinition(body, syntax)
                  : RoutineClassifier.parse(body, syntax, settings, mentions);
      boolean isKnown = body != null && mentions.schemas().allMatch(isVisible);
      int effects = forCaller(sql.effects | (isKnown ? 0 : RoutineClassifier.ANYTHING));
      if ((effects & Effect.ROUTINE_STATE) != 0) {
        variables.addAll(mentions.variables);
      }
      // The lexer reads a name with a quote in it as two names.
      boolean findable = name.indexOf('"') < 0 && name.indexOf('`') < 0;
      bodies.add(new Body(findable ? Names.hash(name) : ANY, needsWrite, sql, effects));
    }

    private int forCaller(int ofBody) {
      int effects = ofBody & INHERITED;
      if ((effects & Effect.SESSION) != 0 && syntax.has(Rule.ROUTINE_RESET_IS_WHOLE)) {
        effects = (effects & ~Effect.SESSION) | Effect.ROUTINE_STATE;
      }
      return (effects & Effect.WRITE) != 0 ? effects | Effect.UNCOUNTED_WRITE : effects;
    }
  }
}
