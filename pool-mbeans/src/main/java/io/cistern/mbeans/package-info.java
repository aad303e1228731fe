/**
 * The management contract. It uses open types only, so a JMX client needs none of these classes.
 */
@NullMarked
package io.cistern.mbeans;

import org.jspecify.annotations.NullMarked;
