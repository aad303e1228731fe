/** What demo.sh runs. */
@NullMarked
package io.cistern.demo;

import org.jspecify.annotations.NullMarked;
