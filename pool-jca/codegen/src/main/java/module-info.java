/** The annotations and processors that Cistern is compiled with. No application needs them. */
module io.cistern.codegen {
  requires java.compiler;
  requires com.palantir.javapoet;
  requires static org.jspecify;

  exports io.cistern.codegen;
}
