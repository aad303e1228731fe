package io.cistern.codegen;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Has {@code Forwarding<Name>} written: a subclass that implements each interface method that this
 * abstract class leaves out, by calling the same method on the object that a {@link To} hook
 * returns.
 *
 * <p>Hooks are tried in source order, a class's own before its superclass's, and first among those
 * that return the very interface that declares the method. After the parameter that it is about, if
 * any, a hook may take the forwarded method's leading parameters.
 */
@Retention(RetentionPolicy.SOURCE)
@Target(ElementType.TYPE)
public @interface Forwarding {
  /** Gives the object to forward to, for the methods that its type has. */
  @Retention(RetentionPolicy.SOURCE)
  @Target(ElementType.METHOD)
  @interface To {
    /** A pattern for the names of the methods that the hook serves. */
    String value() default ".*";

    /** A method to call first. */
    String enter() default "";

    /** The method to call however the call ends, if the {@link #enter} method has returned. */
    String exit() default "exit";

    /** A method that is given each result, before any {@link Result} hook, and returns it. */
    String after() default "";

    /**
     * A method that is told of each call that has returned, so that the call can be made again on
     * another object, by a lambda that takes that object. For a void call the method takes the
     * call's name, its first argument and the lambda. For any other it takes the result and the
     * lambda, and returns the result. Each argument that may be mutable passes through {@code
     * copyOf} first.
     */
    String remember() default "";
  }

  /** Replaces each result that has exactly the type of its first parameter. */
  @Retention(RetentionPolicy.SOURCE)
  @Target(ElementType.METHOD)
  @interface Result {}

  /** Is given each exception of its parameter's type, and returns the one to throw. */
  @Retention(RetentionPolicy.SOURCE)
  @Target(ElementType.METHOD)
  @interface Failure {}

  /** Is called before an unchecked exception or an error is passed on. */
  @Retention(RetentionPolicy.SOURCE)
  @Target(ElementType.METHOD)
  @interface Crash {
    /**
     * Statements to run in its place on a {@code VirtualMachineError}. They should only store to
     * fields, since after a stack overflow any call may fail too.
     */
    String[] onVirtualMachineError() default {};
  }
}
