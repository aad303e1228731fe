package io.cistern.servers.differential;

import jakarta.enterprise.context.Dependent;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.InvocationTargetException;

/** Runs one case on one data source. */
@Dependent
public class CaseRunner {
  /** Returns the case's result on one line. After "threw", further lines give the stack. */
  public String run(String type, String method, String dataSource) throws Exception {
    Cases cases = Class.forName(type).asSubclass(Cases.class).getConstructor().newInstance();
    cases.setUp(dataSource);
    try {
      return String.valueOf(cases.getClass().getMethod(method).invoke(cases));
    } catch (InvocationTargetException e) {
      StringWriter stack = new StringWriter();
      e.getCause().printStackTrace(new PrintWriter(stack));
      return "threw\n" + stack;
    } finally {
      cases.tearDown();
    }
  }
}
