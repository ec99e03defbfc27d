// Promises, and the drivers of async functions and generators.

import { hooks, isFunction, isObject, isUnknown, shared, unknown, untracked } from './base.js';
import { iteratorPrototype } from './array.js';

const { microtask, resume } = $.host;

/** Those that have been rejected while nothing listened. */
const unheard = untracked([]);

/** @returns {PromiseState & Promise} */
function pending() {
  /** @type {Value} */
  const promise = {
    __proto__: Promise.prototype,
    '@@state': undefined,
    '@@value': undefined,
    '@@listeners': untracked([]),
  };
  return untracked(promise);
}

/**
 * `state` says how a coroutine that waits goes on: 'next' or 'throw'.
 * @param {PromiseState} promise
 * @param {Outcome} state
 * @param {Value} value
 */
function settle(promise, state, value) {
  if (promise['@@state']) return;
  promise['@@state'] = state;
  promise['@@value'] = value;
  for (const listener of promise['@@listeners']) microtask(listener, state, value);
  if (state === 'throw' && !$.host.isTrial()) microtask(() => unheard.push(promise));
}

/** @param {Value} value */
const isPromise = value => !isUnknown(value) && value instanceof Promise;

/** @template {PromiseState} P @param {P} promise @param {Value} result */
function fulfil(promise, result) {
  const value = isPromise($.object.present(result)) ? $.object.present(result) : result;
  if (isPromise(value)) microtask(() => listen(value, (state, inner) => settle(promise, state, inner)));
  else if (isUnknown(value) || !isObject(value) || !isFunction(value.then)) settle(promise, 'next', value);
  else
    microtask(() =>
      value.then(
        /** @param {Value} inner */ inner => fulfil(promise, inner),
        /** @param {Value} error */ error => settle(promise, 'throw', error),
      ),
    );
  return promise;
}

/** @param {Value} [value] @returns {PromiseState & Promise} */
export const resolved = value =>
  isPromise($.object.present(value)) ? $.object.present(value) : fulfil(pending(), value);

/** @param {PromiseState} promise @param {(state: Outcome, value: Value) => void} listener */
function listen(promise, listener) {
  promise['@@listeners'].push(listener);
  if (promise['@@state']) microtask(listener, promise['@@state'], promise['@@value']);
}

/** @param {Value} items @param {(promise: PromiseState & Promise) => PromiseState & Promise} [wrap] */
function all(items, wrap = promise => promise) {
  const promises = [...items].map(item => wrap(resolved(item))),
    result = pending();
  const finish = () =>
    settle(
      result,
      'next',
      promises.map(promise => promise['@@value']),
    );
  // The count is shared by the rounds of a loop, so that it holds for a list of unknown length too.
  const waiting = untracked({ count: 0 });
  for (const promise of promises) {
    if (isUnknown(promise) || $.host.isTrial()) continue;
    waiting.count++;
    listen(promise, (state, value) =>
      state === 'throw' ? settle(result, state, value) : --waiting.count === 0 && finish(),
    );
  }
  if (!waiting.count) finish();
  return result;
}

class Promise {
  /** @param {(resolve: Callback, reject: Callback) => void} start */
  constructor(start) {
    const promise = pending();
    try {
      start(
        value => {
          fulfil(promise, value);
        },
        error => settle(promise, 'throw', error),
      );
    } catch (error) {
      settle(promise, 'throw', error);
    }
    return promise;
  }

  static resolve = resolved;
  /** @param {Value} error */
  static reject(error) {
    return new Promise((_, reject) => reject(error));
  }
  /** @param {Value} items */
  static all(items) {
    return all(items);
  }
  /** @param {Value} items */
  static any(items) {
    const reversed = all(items, promise => promise.then(Promise.reject, reason => reason));
    return reversed.then(
      errors => Promise.reject(Object.assign(new Error('All promises were rejected'), { errors })),
      value => value,
    );
  }
  /** @param {Value} items */
  static race(items) {
    return new Promise((...ends) => {
      for (const item of items) resolved(item).then(...ends);
    });
  }

  /** @param {Value} items */
  static allSettled(items) {
    return all(items, promise =>
      promise.then(
        value => ({ status: 'fulfilled', value }),
        reason => ({ status: 'rejected', reason }),
      ),
    );
  }

  /** @param {Callback} action @param {...Value} values */
  static try(action, ...values) {
    return new Promise(resolve => resolve(action(...values)));
  }

  static withResolvers() {
    const parts = {};
    parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
    return parts;
  }

  /** @param {Callback | null | undefined} onValue @param {Callback | null} [onError] */
  // oxlint-disable-next-line unicorn/no-thenable -- this is the class of promises
  then(onValue, onError) {
    const next = pending();
    listen(/** @type {Value} */ (this), (state, value) => {
      const handler = state === 'next' ? onValue : onError;
      if (handler === undefined || handler === null) return settle(next, state, value);
      try {
        return fulfil(next, handler(value));
      } catch (error) {
        return settle(next, 'throw', error);
      }
    });
    return next;
  }

  /** @param {Value} onError */
  catch(onError) {
    return this.then(undefined, onError);
  }

  /** @param {Callback} action */
  finally(action) {
    return this.then(
      value => resolved(action()).then(() => value),
      error =>
        resolved(action()).then(() => {
          throw error;
        }),
    );
  }
}

shared.Promise = Promise;
shared.queueMicrotask = callback => microtask(callback);

/** Notes the rejections that nothing has handled. */
export function reportRejections() {
  for (const promise of unheard.splice(0)) if (promise['@@listeners'].length === 0) $.host.uncaught(promise['@@value']);
}

/**
 * Runs a coroutine past its `await`s, and gives the promise to `finish` with what it yields or returns.
 * @param {Coroutine} coroutine
 * @param {Resumption} how
 * @param {Value} sent
 * @param {PromiseState} promise
 * @param {(promise: PromiseState, value: Value, kind: Pause) => void} finish
 */
function drive(coroutine, how, sent, promise, finish) {
  let step;
  try {
    step = resume(coroutine, how, sent);
  } catch (error) {
    return settle(promise, 'throw', error);
  }
  if (step[0] !== 'await') return finish(promise, step[1], step[0]);
  return listen(resolved(step[1]), (state, value) => drive(coroutine, state, value, promise, finish));
}

hooks.async = coroutine => {
  const promise = pending();
  drive(coroutine, 'next', undefined, promise, fulfil);
  return promise;
};

hooks.awaitNow = value => {
  const promise = resolved(value);
  promise['@@listeners'].push(() => {});
  for (let jobs = 0; jobs < 10000 && !promise['@@state']; jobs++) if (!$.host.runOwnJob()) break;
  if (promise['@@state'] === 'throw') throw promise['@@value'];
  return promise['@@state'] ? promise['@@value'] : unknown('what a promise gives later');
};

/**
 * Runs the top levels that a loader has given, one after the other. Gives the namespace, or a promise for it.
 * @param {Loaded} loaded
 * @param {number} [index]
 * @returns {Value}
 */
export function evaluate(loaded, index = 1) {
  if (isUnknown(loaded)) return loaded;
  if (index === loaded.length) return loaded[0];
  // Not a loop, which would be cut short once the modules had taken many steps.
  const done = loaded[index](),
    rest = () => evaluate(loaded, index + 1);
  return done['@@state'] === 'next' ? rest() : done.then(rest);
}

hooks.generator = coroutine => {
  // The steps that are still to be given out, and the iterator of a `yield*`.
  const own = untracked({ steps: untracked([]), inner: /** @type {Value} */ (undefined) });
  /** @param {Resumption} how @param {Value} [sent] @returns {Value} */
  function advance(how, sent) {
    if (own.inner && how === 'next') {
      const step = own.inner.next(sent);
      if (isUnknown(step.done) || !step.done) return step;
      own.inner = undefined;
      return advance(how, step.value);
    }
    if (own.steps.length === 0) {
      const [kind, value, early = []] = resume(coroutine, how, sent);
      own.steps.push(...early.map(item => ['yield', item]), [kind, value]);
    }
    const [kind, value] = own.steps.shift();
    own.inner = kind === 'delegate' ? value['@@iterator']() : undefined;
    return own.inner ? advance('next') : { value, done: kind === 'return' };
  }
  return {
    __proto__: iteratorPrototype,
    next: value => advance('next', value),
    return: value => advance('return', value),
    throw: error => advance('throw', error),
  };
};

hooks.asyncIterator = source => {
  if (source['@@asyncIterator']) return source['@@asyncIterator']();
  const iterator = source['@@iterator']();
  return {
    async next() {
      const { value, done } = iterator.next();
      return { value: await value, done };
    },
  };
};

hooks.asyncGenerator = coroutine => {
  const own = untracked({ inner: /** @type {Value} */ (undefined) });
  /** @param {PromiseState} promise @param {Value} value @param {Pause} kind */
  function finish(promise, value, kind) {
    if (kind === 'delegate') own.inner = hooks.asyncIterator(value);
    fulfil(
      promise,
      own.inner ? advance('next') : resolved(value).then(item => ({ value: item, done: kind === 'return' })),
    );
  }
  /** @param {Resumption} how @param {Value} [sent] */
  function advance(how, sent) {
    if (own.inner && how === 'next') {
      return resolved(own.inner.next(sent)).then(step => {
        if (isUnknown(step.done) || !step.done) return step;
        own.inner = undefined;
        return advance(how, step.value);
      });
    }
    const promise = pending();
    drive(coroutine, how, sent, promise, finish);
    return promise;
  }
  return {
    '@@asyncIterator'() {
      return this;
    },
    next: value => advance('next', value),
    return: value => advance('return', value),
    throw: error => advance('throw', error),
  };
};
