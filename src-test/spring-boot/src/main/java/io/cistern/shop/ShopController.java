package io.cistern.shop;

import jakarta.servlet.http.HttpSession;
import java.util.ArrayList;
import java.util.List;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
class ShopController {
  private static final String CART = "cart";

  private final Products products;
  private final Warehouse warehouse;
  private final StringRedisTemplate redis;

  ShopController(Products products, Warehouse warehouse, StringRedisTemplate redis) {
    this.products = products;
    this.warehouse = warehouse;
    this.redis = redis;
  }

  @PostMapping("/products/{name}")
  long add(@PathVariable String name, @RequestParam int stock) {
    return products.save(new Product(name, stock)).id;
  }

  @GetMapping("/products/{name}")
  int stock(@PathVariable String name) {
    return warehouse.stockOf(name);
  }

  @PostMapping("/cart/{name}")
  List<String> choose(@PathVariable String name, HttpSession session) {
    List<String> cart = new ArrayList<>(cartOf(session));
    cart.add(name);
    session.setAttribute(CART, cart);
    return cart;
  }

  @PostMapping("/checkout")
  void checkOut(HttpSession session) {
    List<String> cart = cartOf(session);
    warehouse.take(cart);
    cart.forEach(name -> redis.convertAndSend(RedisConfiguration.SALES, name));
    session.invalidate();
  }

  @ExceptionHandler(DataIntegrityViolationException.class)
  @ResponseStatus(HttpStatus.CONFLICT)
  void conflict() {}

  @SuppressWarnings("unchecked")
  private static List<String> cartOf(HttpSession session) {
    return session.getAttribute(CART) instanceof List<?> cart ? (List<String>) cart : List.of();
  }
}
